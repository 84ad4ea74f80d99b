import { once } from 'node:events';
import { chmodSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { description } from '../../support/descriptions.js';
import { startHttpsForge } from '../../support/https-forge.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { startConsole } from './console-server.js';

const lines = (count, word = 'line') =>
  Array.from({ length: count }, (_, number) => `${word} ${number}\n`).join('');
const paths = ({ files }) => files.map(({ path }) => path);

/** A forge whose checkout is on the task's branch, and a server that knows it. */
async function setUp(files?: Record<string, string>) {
  const folder = scratch();
  const forge = createForge(folder, 'service', files);
  const person = (...args) => git(forge.checkout, ...args);
  person('switch', '-c', 'task/T');
  const server = await startConsole([forge.path]);
  const run = await server.start(await server.add('Change'));
  const diffOf = async (commit, metadata = {}) =>
    server.read(`diffs/${(await server.postCommit(run, { commit, ...metadata })).id}`);
  const onMain = (work) => {
    person('switch', 'main');
    work();
    person('push', '-q', 'origin', 'main');
    person('switch', 'task/T');
  };
  return { ...server, folder, forge, person, run, diffOf, onMain };
}

it('starts from the merge base: before the merge, after it, and for an earlier attempt', async () => {
  const { forge, person, diffOf, onMain } = await setUp();
  const first = forge.commit({ 'first.txt': 'one\n' });
  onMain(() => forge.commit({ 'theirs.txt': 'theirs\n' }));
  expect(await diffOf(first)).toMatchObject({
    base: forge.first,
    stale: false,
    files: [{ path: 'first.txt', patch: '@@ -0,0 +1 @@\n+one\n' }],
  });

  person('merge', '--no-edit', 'main');
  const second = forge.commit({ 'second.txt': 'two\n' });
  const before = await diffOf(second);
  expect(paths(before)).toEqual(['first.txt', 'second.txt']);

  onMain(() => {
    person('merge', '--no-ff', '--no-edit', second);
    forge.commit({ 'later.txt': 'later\n' });
  });
  forge.git('branch', '-D', 'task/T');
  expect(await diffOf(second)).toEqual(before);
  expect(paths(await diffOf(first))).toEqual(['first.txt']);
});

it("uses the run's own base after a fast-forward", async () => {
  const { forge, person, diffOf, onMain, runner, run } = await setUp();
  await runner.runs.checkpoint(run.id, { kind: 'execution.workspace', data: { baseCommit: forge.first } });
  forge.commit({ 'a.txt': 'a\n' });
  const commit = forge.commit({ 'b.txt': 'b\n' });
  onMain(() => person('merge', '--ff-only', commit));
  expect(paths(await diffOf(commit))).toEqual(['a.txt', 'b.txt']);
});

it('gives each kind of change its own patch', async () => {
  const { forge, diffOf } = await setUp({
    'a-link': 'text\n',
    gone: 'gone\n',
    old: lines(20),
    'run.sh': 'true\n',
  });
  rmSync(join(forge.checkout, 'a-link'));
  symlinkSync('run.sh', join(forge.checkout, 'a-link'));
  chmodSync(join(forge.checkout, 'run.sh'), 0o755);
  const changes = {
    '.gitattributes': '* -diff\n',
    ':odd\tnäme\n"': 'diff --git a/x b/x\n',
    gone: null,
    huge: lines(300_000),
    image: Buffer.from([0, 1, 2]),
    moved: `${lines(20)}more\n`,
    old: null,
    'z.txt': 'last\r\n',
  };
  const { files } = await diffOf(forge.commit(changes, { vendor: forge.first }));
  expect(files).toMatchObject([
    { path: '.gitattributes', change: 'added', mode: null },
    { path: ':odd\tnäme\n"', patch: '@@ -0,0 +1 @@\n+diff --git a/x b/x\n' },
    {
      path: 'a-link',
      change: 'modified',
      mode: '120000',
      patch: expect.stringMatching(/-text\n@@.*\n\+run\.sh/),
    },
    { path: 'gone', change: 'deleted', deletions: 1 },
    { path: 'huge', leftOut: 'over_limit', patch: null, additions: 300_000 },
    { path: 'image', leftOut: 'binary' },
    { path: 'moved', from: 'old', change: 'renamed', additions: 1, deletions: 0 },
    { path: 'run.sh', mode: '100755', patch: '' },
    { path: 'vendor', mode: '160000', patch: expect.stringContaining(forge.first) },
    { path: 'z.txt', additions: 1, patch: '@@ -0,0 +1 @@\n+last\r\n' },
  ]);
});

it('says what it leaves out of a diff that is too large', async () => {
  const { forge, diffOf } = await setUp();
  const large = [0, 1, 2, 3, 4].map((number) => [`large-${number}`, lines(1900, `${number}`.repeat(1000))]);
  const small = Array.from({ length: 3000 }, (_, number) => [`small/${number}`, 'x\n']);
  const { files, unlistedFiles } = await diffOf(forge.commit(Object.fromEntries([...large, ...small])));
  expect(files.slice(3, 6).map(({ leftOut }) => leftOut)).toEqual([null, 'over_limit', 'over_limit']);
  expect(files[3].patch.split('\n')).toHaveLength(1902);
  expect([files.length, unlistedFiles, files[4].additions]).toEqual([3000, 5, 1900]);
});

it('gives any file that it left out when that is asked for, and no other with it', async () => {
  const { forge, read, postCommit, run } = await setUp({ 'a*': 'file\n' });
  rmSync(join(forge.checkout, 'a*'));
  const commit = forge.commit({
    'a*/inner': 'x\n',
    ab: 'y\n',
    'huge.txt': lines(300_000),
    'yarn.lock': lines(5000),
  });
  const source = `diffs/${(await postCommit(run, { commit })).id}`;
  const { base, files, additions } = await read(source);
  const patchOf = async (path) => (await read(`${source}/patch`, { base, path })).patch;
  expect(files.at(-1)).toMatchObject({ path: 'yarn.lock', generated: true, leftOut: 'over_limit' });
  expect(additions).toBe(305_002);
  expect((await patchOf('huge.txt')).split('\n')).toHaveLength(300_002);
  expect(await patchOf('a*')).toBe('@@ -1 +0,0 @@\n-file\n');
  expect(await read(`${source}/blob`, { object: files[0].before })).toEqual({
    bytes: 5,
    base64: btoa('file\n'),
  });
  await expect(read(`${source}/blob`, { object: 'a'.repeat(40) })).rejects.toMatchObject({ status: 404 });
  await expect(read(`${source}/patch`, { base: '--output=x', path: 'ab' })).rejects.toMatchObject({
    code: 'invalid_request',
  });
});

it('leaves out of the changes since a review what was merged in from the target', async () => {
  const { forge, person, onMain, read, postCommit, run } = await setUp();
  const reviewed = await postCommit(run, { commit: forge.commit({ 'first.txt': 'one\n' }) });
  onMain(() => forge.commit({ 'theirs.txt': 'theirs\n' }));
  person('merge', '--no-edit', 'main');
  const latest = await postCommit(run, { commit: forge.commit({ 'second.txt': 'two\n' }) });
  expect(paths(await read(`diffs/${latest.id}`, { since: reviewed.id }))).toEqual(['second.txt']);
});

it('never reads a repository that only an artifact names', async () => {
  const { folder, diffOf } = await setUp();
  const other = createForge(folder, 'other');
  let connections = 0;
  const listener = createServer((socket) => (connections++, socket.destroy())).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => void listener.close());
  const { port } = listener.address() as any;

  for (const repository of [
    `http://127.0.0.1:${port}/service.git`,
    'repo:other',
    '../forge/other.git',
    '--help',
    '',
  ])
    await expect(diffOf(other.first, { repository }), repository).rejects.toMatchObject({
      code: 'repository_unknown',
    });
  expect(connections).toBe(0);
});

it('names what is wrong with an artifact', async () => {
  const { forge, diffOf, person } = await setUp();
  for (const metadata of [
    { commit: 'main' },
    { commit: '--output=x' },
    { branch: 'a:b' },
    { targetBranch: '-x' },
    { branch: 5 },
  ])
    await expect(diffOf(forge.first, metadata)).rejects.toMatchObject({ code: 'invalid_commit_artifact' });
  await expect(diffOf('c'.repeat(40))).rejects.toThrow('The forge does not have it');
  await expect(diffOf(forge.first, { targetBranch: 'none' })).rejects.toThrow('has no branch none');
  person('switch', '--orphan', 'task/U');
  await expect(diffOf(forge.commit({ a: 'a' }), { branch: 'task/U' })).rejects.toMatchObject({
    code: 'no_merge_base',
  });
});

it('answers from its mirror while the forge is away, and says so', async () => {
  const { forge, diffOf } = await setUp();
  const commit = forge.commit({ 'a.txt': 'a\n' });
  const fresh = await diffOf(commit);
  renameSync(forge.path, `${forge.path}.away`);
  expect(await diffOf(commit)).toEqual({ ...fresh, stale: true });
});

it('reads a private forge with the credentials that the server was given', async () => {
  const folder = scratch();
  const forge = createForge(folder);
  git(forge.checkout, 'switch', '-c', 'task/T');
  const commit = forge.commit({ 'a.txt': 'a\n' });
  const { host, certificate, tokens } = await startHttpsForge(folder);
  const env = { GIT_SSL_CAINFO: certificate };
  const server = await startConsole([`https://reader:token-of-the-server@${host}/service.git`], { env });
  const run = await server.start(await server.add('Change'));
  const { id } = await server.postCommit(run, { commit, repository: `https://${host}/service` });

  const refusal = await server.read(`diffs/${id}`).catch((error) => error);
  expect(refusal.code).toBe('repository_unreadable');
  expect(refusal.message).not.toContain('token-of-the-server');
  tokens.set('token-of-the-server', 'read');
  expect(paths(await server.read(`diffs/${id}`))).toEqual(['a.txt']);
});

it("knows the repository of an Agent description, for that agent's commits", async () => {
  const forge = createForge(scratch());
  git(forge.checkout, 'switch', '-c', 'task/T');
  const commit = forge.commit({ 'a.txt': 'a\n' });
  const { operator, clientFor, add, start, postCommit, read } = await startConsole();
  const { agent } = await operator.ext<any>(
    'POST',
    '/agents:apply',
    description({ workingCopy: { repository: forge.path } }),
  );
  const coder = clientFor((await operator.ext<any>('POST', '/agents/coder/keys')).apiKey);
  const run = await start(await add('Change', { assigneeId: 'agent:coder' }), coder, {
    agentRevisionId: agent.revision.id,
  });
  expect(paths(await read(`diffs/${(await postCommit(run, { commit }, coder)).id}`))).toEqual(['a.txt']);

  const strangers = await postCommit(await start(await add('Other')), { commit });
  await expect(read(`diffs/${strangers.id}`)).rejects.toMatchObject({ code: 'repository_unknown' });
});
