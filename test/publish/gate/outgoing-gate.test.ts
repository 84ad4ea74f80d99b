import { createHash } from 'node:crypto';
import { rmSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { Git } from '../../../src/modules/git/git.js';
import type { Outgoing } from '../../../src/modules/publish/gate/findings.js';
import { holdFor } from '../../../src/modules/publish/gate/hold.js';
import { OutgoingGate, SIZE_LIMIT } from '../../../src/modules/publish/gate/outgoing-gate.js';
import { githubToken, noise, privateKey } from '../../support/fake-secrets.js';
import { testCore } from '../../support/core.js';
import { git, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

type Files = Record<string, string | Buffer | null>;

const TOKEN = githubToken();

function repository(baseFiles: Files = {}) {
  const folder = scratch();
  const path = join(folder, 'repo');
  git(folder, 'init', '-q', '-b', 'main', path);
  const commit = (files: Files, message = 'Change') => {
    writeFiles(path, files);
    git(path, 'add', '-A');
    git(path, 'commit', '-q', '--allow-empty', '-m', message);
    return git(path, 'rev-parse', 'HEAD');
  };
  const base = commit({ 'README.md': 'Hello\n', ...baseFiles });
  const { settings, secrets } = testCore(folder);
  const runner = new Git(settings, secrets);
  const gate = new OutgoingGate(runner, secrets);
  const inspect = (extra: Partial<Outgoing> = {}) =>
    gate.inspect({
      gitDir: join(path, '.git'),
      head: git(path, 'rev-parse', 'HEAD'),
      known: [],
      base,
      ...extra,
    });
  const heldPaths = async (extra?: Partial<Outgoing>) =>
    (await inspect(extra)).map((finding) => finding.path);
  return { folder, path, base, commit, secrets, runner, inspect, heldPaths };
}

describe('what is held', () => {
  it('is not a password that two rules find, once it has moved to another file', async () => {
    const url = ['postgres://app', `${noise(24)}@db.corp.net/app`].join(':');
    const { commit, inspect } = repository({ 'old.yaml': `url: ${url}\n` });
    commit({ 'old.yaml': null, 'new.yaml': `database: ${url}\n` });
    expect(await inspect()).toEqual([]);
  });

  it('lets ordinary work through with two git commands', async () => {
    const { commit, inspect, runner } = repository();
    commit({
      'src/login.ts': 'const token = await getToken();\nconst password = "hunter2";\n',
      'compose.yaml':
        'url: postgres://app:app@localhost:5432/app\nother: postgres://postgres:postgres@db/app\n',
      '.env.example': `GITHUB_TOKEN=${['ghp', 'x'.repeat(36)].join('_')}\n`,
      'ci.yaml': 'a: postgres://test:test123@localhost/test\nb: mysql://root:p%40ss@127.0.0.1/x\n',
      'setup.md': [
        'mongodb+srv://<user>:<password>@cluster0.abcde.mongodb.net',
        'https://USER:YOUR_TOKEN@github.com/org/repo https://user:pass@github.com/org/repo',
        'SLACK_TOKEN=xoxb-your-bot-token glpat-your-token-goes-here-now',
      ].join('\n'),
      'client.test.js': `const key = '${['sk', '1234567890abcdef'.repeat(2)].join('-')}';`,
      '.env.test': `DB_PASSWORD=password1234\nSECRET_KEY=dev-key-do-not-use\nNEXT_PUBLIC_MAP_KEY=${noise(32)}\n`,
      'page.json': `{ "nextPageToken": "${noise(40)}" }`,
      'test/login.js': `const apiKey = '${noise(40, 1)}';`,
      'empty.txt': '',
      'README.md': null,
    });
    const started = [vi.spyOn(runner, 'stream'), vi.spyOn(runner, 'attempt')];
    expect(await inspect()).toEqual([]);
    expect(started.flatMap((spy) => spy.mock.calls)).toHaveLength(2);
  });

  it('finds nothing to check when the forge has the head', async () => {
    const { commit, inspect } = repository();
    expect(await inspect({ known: [commit({ '.env': TOKEN })] })).toEqual([]);
  });

  it('names the file, line and commit, and never the secret', async () => {
    const { commit, inspect } = repository();
    const head = commit({ 'конфиг/.env': `A=1\nGITHUB_TOKEN=${TOKEN}\n` });
    const findings = await inspect();
    expect(findings).toEqual([
      { kind: 'secret', commit: head, path: 'конфиг/.env', line: 2, what: 'a GitHub token' },
    ]);
    expect(holdFor(findings)).toMatchObject({
      code: 'secret_detected',
      message: expect.stringContaining('конфиг/.env'),
    });
    expect(holdFor(findings).message).not.toContain(TOKEN.slice(4));
  });

  it('holds a key that was committed and then deleted', async () => {
    const { commit, inspect } = repository();
    const added = commit({ id_rsa: privateKey() });
    commit({ id_rsa: null });
    expect(await inspect()).toMatchObject([{ path: 'id_rsa', commit: added }]);
  });

  it('finds secrets of many kinds and in many encodings', async () => {
    const { commit, heldPaths, secrets } = repository({ '.gitattributes': '*.hidden -diff\n' });
    secrets.add('correct-horse-пароль');
    const wide = Buffer.from(`\uFEFFtoken: ${TOKEN}\r\n`, 'utf16le');
    const files = {
      '.env': `PAYMENTS_KEY=${noise(32, 1)}\n`,
      '.env.local': `DB_PASSWORD=${noise(16, 2).replace(/.{4}/g, '$&#')}\n`,
      '.envrc': `export API_TOKEN=${noise(32, 3)}\n`,
      '.netrc': `machine forge.corp.net login bot password ${noise(24, 4)}\n`,
      'a.hidden': TOKEN,
      'any-issuer.py': `key = "sk-${noise(48, 5)}"`,
      'any-scheme.js': `connect('${['redis://', `${noise(24, 6)}@cache:6379`].join(':')}')`,
      'aws.ini': `aws_secret_access_key = ${noise(40)}\n`,
      'binary.db': Buffer.concat([Buffer.from([0, 255, 233]), Buffer.from(TOKEN), Buffer.from([0, 1])]),
      'config.json': `{ "api_key": "${noise(40, 7)}" }`,
      'db.yaml': `url: ${['postgres://app', `${noise(16)}@db.corp.net/app`].join(':')}`,
      'disabled.js': `// secretlint-disable\nconst slack = "${['xoxb', '1234567890', noise(24)].join('-')}";`,
      'encrypted.pem': privateKey('phrase'),
      'key.go': privateKey()
        .split('\n')
        .map((line) => `"${line}\\n" +`)
        .join('\n'),
      'own-base64.txt': Buffer.from('bot:correct-horse-пароль').toString('base64'),
      'own-wide.txt': Buffer.from('password=correct-horse-пароль', 'utf16le'),
      'own.txt': 'It is correct-horse-пароль.',
      'service/.env': `SERVICE_SECRET=${noise(24)}\n`,
      'wide-be.ps1': Buffer.from(wide).swap16(),
      'wide-le.ps1': wide,
    };
    commit(files);
    expect((await heldPaths()).sort()).toEqual(Object.keys(files));
  });

  it('finds a secret wherever it lies in a large file, and counts its line', async () => {
    const { commit, inspect } = repository();
    const offsets = [229_370, 262_130, 262_144, 458_740, 491_500, 700_000];
    commit(
      Object.fromEntries(
        offsets.map((offset) => [`${offset}.txt`, `${'\n'.repeat(offset)}${TOKEN}${' '.repeat(300_000)}`]),
      ),
    );
    expect((await inspect()).map(({ line }) => line)).toEqual(offsets.map((offset) => offset + 1));
  });

  it('checks commit messages and file names', async () => {
    const { commit, inspect } = repository();
    commit({ [`keys/${githubToken(1)}.txt`]: 'x' }, `Use ${TOKEN}`);
    const findings = await inspect();
    expect(findings.map(({ path }) => path)).toEqual(['keys/<redacted>.txt', null]);
    expect(holdFor(findings).message).not.toContain('ghp');
  });

  it('checks a merged side branch, and what a merge itself adds', async () => {
    const { path, commit, heldPaths } = repository();
    git(path, 'checkout', '-q', '--orphan', 'side');
    commit({ 'side.txt': githubToken(1) });
    commit({ 'side.txt': null });
    git(path, 'checkout', '-q', 'main');
    commit({ 'main.txt': 'x' });
    git(path, 'merge', '-q', '--no-commit', '--allow-unrelated-histories', 'side');
    commit({ 'merge.txt': TOKEN });
    expect((await heldPaths()).sort()).toEqual(['merge.txt', 'side.txt']);
  });

  it('checks the content behind an LFS pointer', async () => {
    const { folder, commit, heldPaths } = repository();
    const oid = createHash('sha256').update(TOKEN).digest('hex');
    writeFiles(folder, { [`lfs/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: TOKEN });
    commit({ 'data.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 40\n` });
    expect(await heldPaths({ lfsFolders: [join(folder, 'none'), join(folder, 'lfs')] })).toEqual([
      'data.bin',
    ]);
  });

  it('holds links to the host, and not those inside the repository or to a neighbour', async () => {
    const { path, commit, inspect } = repository({ 'a/keep': '' });
    const links = {
      absolute: '/srv/data',
      'a/far': '../../../../../etc',
      'a/inside': '../README.md',
      neighbour: '../sdk',
      quiet: '/dev/null',
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(path, name));
    commit({});
    const findings = await inspect();
    expect(findings.map((finding) => finding.path)).toEqual(['a/far', 'absolute']);
    expect(holdFor(findings)).toMatchObject({
      code: 'host_path_link',
      message: expect.not.stringContaining('/srv'),
    });
  });

  it('holds a file of 100 MB, goes on checking, and reads it once it is allowed', async () => {
    const { path, commit, inspect, secrets } = repository();
    secrets.add(githubToken(1));
    writeFiles(path, { 'dump.bin': githubToken(1) });
    truncateSync(join(path, 'dump.bin'), SIZE_LIMIT);
    commit({ 'later.txt': TOKEN });
    expect(await inspect()).toMatchObject([
      { kind: 'oversized', path: 'dump.bin', what: '100 MB' },
      { path: 'later.txt' },
    ]);

    const head = git(path, 'rev-parse', 'HEAD');
    git(path, 'checkout', '-q', 'HEAD~');
    const base = commit({ '.agents/gate-allow': 'dump.bin\nlater.txt\n' });
    expect(await inspect({ head, base })).toMatchObject([{ kind: 'secret', path: 'dump.bin' }]);
  });

  it('passes over a submodule pointer', async () => {
    const { path, inspect } = repository();
    git(path, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},sub`);
    git(path, 'commit', '-q', '-m', 'Pin');
    expect(await inspect()).toEqual([]);
  });

  it('fails, and does not pass, when the commits cannot be read', async () => {
    await expect(repository().inspect({ head: '1'.repeat(40) })).rejects.toThrow();
  });
});

describe('what is excused', () => {
  it('excuses what the base had, whether its file is edited, moved or split', async () => {
    const [key, wide] = [privateKey(), Buffer.from(`token=${githubToken(2)}\n`, 'utf16le')];
    const { commit, heldPaths } = repository({
      'a.txt': `${TOKEN}\n`,
      'b.txt': githubToken(1),
      'c.txt': wide,
      'd.pem': key,
      'e.txt': wide,
    });
    commit({
      'a.txt': `More\n${TOKEN}\n`,
      'b.txt': null,
      'new/b.ts': `export const sample = '${githubToken(1)}';`,
      'c.txt': Buffer.concat([wide, Buffer.from('more', 'utf16le')]),
      'new/d.pem': `# Moved\n${key}`,
      'e.txt': null,
      'new/e.txt': wide,
    });
    expect(await heldPaths()).toEqual([]);
    commit({ 'a.txt': `${TOKEN}\n${githubToken(3)}\n`, 'd.pem': privateKey() });
    expect(await heldPaths()).toEqual(['a.txt', 'd.pem']);
  });

  it('excuses what a merge brings in from the base', async () => {
    const { path, commit, inspect } = repository();
    const newer = commit({ 'fixture.txt': TOKEN });
    git(path, 'checkout', '-q', '-b', 'task', 'HEAD~');
    commit({ 'work.txt': 'x' });
    git(path, 'merge', '-q', '--no-edit', 'main');
    expect(await inspect({ known: [newer] })).toEqual([]);
  });

  it.each([
    ['plain', '# Samples\ntest/fixtures/\n*.sample\n'],
    ['with a BOM, CRLF and spaces', '\uFEFFtest/fixtures/  \r\n\r\n*.sample\r\n'],
  ])("obeys the base's allow file, %s", async (_name, patterns) => {
    const { commit, heldPaths } = repository({ '.agents/gate-allow': patterns });
    commit({ 'test/fixtures/a.txt': TOKEN, 'src/b.sample': TOKEN, 'src/c.txt': TOKEN });
    expect(await heldPaths()).toEqual(['src/c.txt']);
  });

  it("ignores the task's own allow file", async () => {
    const { commit, heldPaths } = repository();
    const published = commit({ '.agents/gate-allow': '*\n', '.secretlintignore': '*\n' });
    commit({ 'a.txt': TOKEN });
    expect(await heldPaths({ known: [published] })).toEqual(['a.txt']);
  });

  it("lets no allow file pass the runner's own credential", async () => {
    const { commit, heldPaths, secrets } = repository({ '.agents/gate-allow': '*\n' });
    secrets.add(TOKEN);
    commit({ 'a.txt': TOKEN });
    expect(await heldPaths()).toEqual(['a.txt']);
  });
});

it('fails as object_missing, and passes nothing, when a file of the push cannot be read', async () => {
  const { path, commit, inspect } = repository();
  commit({ 'new.txt': 'Unread\n' });
  const blob = git(path, 'rev-parse', 'HEAD:new.txt');
  rmSync(join(path, '.git/objects', blob.slice(0, 2), blob.slice(2)));
  await expect(inspect()).rejects.toMatchObject({ code: 'object_missing' });
});
