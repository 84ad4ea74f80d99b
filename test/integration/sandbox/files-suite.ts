import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import type { RepositorySource } from '../../../src/modules/config/profile.js';
import { containment } from '../../process/support.js';
import { createForge, git, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** A script that prints those of `files` that it can open for writing. It changes none. */
export const writableOf = (...files: string[]) =>
  `for p in ${files.join(' ')}; do (: >> $p) 2>/dev/null && echo $p; done`;
const readableOf = (...files: string[]) => `for p in ${files.join(' ')}; do grep -ls canary $p; done`;
const canaries = (names: string[]) => Object.fromEntries(names.map((name) => [name, 'canary\n']));

export function sandboxed(backend: string, highestAbi?: number) {
  return (folder: string, env: Record<string, string> = {}, sources: RepositorySource[] = []) => {
    const root = join(folder, 'data/worktrees');
    const repositories = sources.map((source) => ({
      key: null,
      aliases: [],
      source,
      directory: 'service',
      baseRef: 'HEAD',
      publish: true,
    }));
    const pool = {
      root,
      mirrorsDir: join(root, '.mirrors'),
      repositories,
      repositoryField: null,
      neighbours: [],
      superproject: null,
    };
    return containment({ CONTROL_PLANE_AGENT_SANDBOX: backend, ...env }, { pool }, folder, highestAbi);
  };
}

/** What every back end shows and hides. */
export function filesSuite(sandbox: ReturnType<typeof sandboxed>) {
  it("keeps the daemon's variables from it", async () => {
    expect((await sandbox(scratch()).sh(`cat /proc/${process.pid}/environ || echo unseen`)).lines).toEqual([
      'unseen',
    ]);
  });

  it('neither shows nor changes the rest of the home folder, and HOME keeps its value', async () => {
    const folder = scratch();
    const names = [
      '.aws/credentials',
      'src/app/.env',
      '.config/gcloud/key',
      '.cache/other/token',
      '.claude/.credentials.json',
      '.bashrc',
    ];
    const { sh, home } = sandbox(folder, { PATH: `${folder}/home/src/app/bin:${process.env.PATH}` });
    writeFiles(home, {
      ...canaries(names),
      'src/app/bin/tool': '',
      'src/app/lib/a': '',
      'src/app/.git/HEAD': '',
    });
    const { lines } = await sh(
      `cd; echo $HOME; ${readableOf(...names)}; rm -rf ~/src ~/.aws; echo planted | tee .bashrc .gitconfig >/dev/null`,
    );
    expect(lines).toEqual([home]);
    expect(names.map((name) => readFileSync(join(home, name), 'utf8'))).toEqual(names.map(() => 'canary\n'));
    expect(existsSync(join(home, '.gitconfig'))).toBe(false);
  });

  it.each(['READABLE', 'WRITABLE'])(
    "hides the daemon's state and credentials and other copies, also inside a %s folder",
    async (setting) => {
      const folder = scratch();
      const secret =
        `data/server/operator.key data/worktrees/T-2/service/file data/worktrees/.mirrors/service.git/config
      data/worktrees/.runtime/logs/raw home/.ssh/id_ed25519 home/.netrc home/.config/iam/credentials.json
      home/.config/git/credentials home/work.gitconfig stores/forge forge-token signing-key private/notes`.split(
          /\s+/,
        );
      writeFiles(folder, {
        ...canaries([...secret, 'data/worktrees/T-1/service/own', 'opened/file']),
        'home/.gitconfig': `# canary\n[include]\npath = work.gitconfig\n[credential]\nhelper = store --file=${folder}/stores/forge\n`,
      });
      const { sh, home } = sandbox(folder, {
        FORGE_TOKEN_FILE: join(folder, 'forge-token'),
        CONTROL_PLANE_AGENT_SIGNING_KEY: join(folder, 'signing-key'),
        CONTROL_PLANE_AGENT_SANDBOX_HIDDEN: join(folder, 'private'),
        [`CONTROL_PLANE_AGENT_SANDBOX_${setting}`]: [
          '',
          'home',
          'data',
          'data/server',
          'forge-token',
          'signing-key',
        ]
          .map((name) => join(folder, name))
          .join(),
      });
      const cwd = join(folder, 'data/worktrees/T-1/service');
      const script = readableOf(
        ...secret.map((name) => join(folder, name)),
        `${home}/.gitconfig`,
        'own',
        `${folder}/opened/file`,
      );
      const revealed = [join(folder, 'data/server/operator.key'), join(folder, 'forge-token')];
      expect((await sh(script, { cwd, revealed })).lines).toEqual(['own', `${folder}/opened/file`]);
    },
  );

  it("keeps mirrors, local forges, programs and the daemon's code from being changed", async () => {
    const folder = scratch();
    const [forge, other] = [createForge(folder), createForge(folder, 'library')];
    const mirror = join(folder, 'library.git');
    git(folder, 'clone', '-q', '--bare', other.path, mirror);
    git(mirror, 'remote', 'add', 'second', `https://bot:${'canary'}@forge.invalid/library.git`);
    git(forge.checkout, 'remote', 'add', 'second', `https://bot:${'canary'}@forge.invalid/service.git`);
    writeFiles(folder, { 'home/.local/bin/tool': 'as installed', 'library.git/objects/info/note': 'canary' });
    const bin = join(folder, 'home/.local/bin');
    const { sh } = sandbox(
      folder,
      { PATH: `${bin}:${process.env.PATH}`, CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: folder },
      [
        { kind: 'forge', url: forge.checkout },
        { kind: 'mirror', path: mirror, remote: 'origin' },
      ],
    );
    const code = fileURLToPath(new URL('../../../package.json', import.meta.url));
    const files = [
      `${mirror}/HEAD`,
      `${mirror}/objects/new`,
      `${other.path}/HEAD`,
      `${forge.checkout}/.git/hooks/new`,
      code,
    ];
    const script = `${writableOf(...files, 'own')}; echo planted > ${bin}/tool
      ${readableOf(`${mirror}/config`, `${forge.checkout}/.git/config`, `${mirror}/objects/info/note`)}`;
    expect((await sh(script, { readable: [`${mirror}/objects`], keepInstalls: true })).lines).toEqual([
      'own',
      `${mirror}/objects/info/note`,
    ]);
    expect(readFileSync(join(bin, 'tool'), 'utf8')).toBe('as installed');
  });

  it('keeps toolchains, caches, registry settings, granted files and git working', async () => {
    const folder = scratch();
    writeFiles(folder, {
      'home/.tools/kit/bin/kit': '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n',
      'home/.tools/kit/lib/data': 'library\n',
      'home/dotfiles/npmrc': 'registry\n',
      'home/.config/pip/pip.conf': 'index\n',
      'home/.gitconfig': '',
      'data/cargo/registry/keep': '',
      'data/..1/key': 'granted\n',
    });
    chmodSync(join(folder, 'home/.tools/kit/bin/kit'), 0o755);
    symlinkSync('..1/key', join(folder, 'data/key'));
    symlinkSync('dotfiles/npmrc', join(folder, 'home/.npmrc'));
    const { sh, home } = sandbox(folder, {
      PATH: `${folder}/home/.tools/kit/bin:${process.env.PATH}`,
      CARGO_HOME: join(folder, 'data/cargo'),
      MODEL_KEY_FILE: join(folder, 'data/key'),
    });
    const result = await sh(
      `set -e; kit; cat ~/.npmrc $XDG_CONFIG_HOME/pip/pip.conf $MODEL_KEY_FILE; touch \${npm_config_cache:-~/.npm}/entry $CARGO_HOME/registry/crate; rm $(mktemp)
      git init -q -b main; git config --global user.name A; git -c user.email=a@example.invalid commit -q --allow-empty -m One`,
      { credentials: ['MODEL_KEY_FILE'] },
    );
    expect(result).toMatchObject({
      exitCode: 0,
      stderrTail: '',
      lines: ['library', 'registry', 'index', 'granted'],
    });
    expect(existsSync(join(home, '.npm/entry'))).toBe(false);
    expect((await sh('test -e $CARGO_HOME/registry/crate')).exitCode).toBe(0);
  });

  it('gives each task temporary files of its own, which are deleted', async () => {
    const { sh, processes } = sandbox(scratch());
    const [file] = (await sh('f=$(mktemp); echo canary > $f; echo $f', { owner: 'T-2' })).lines;
    expect((await sh(readableOf(file))).lines).toEqual([]);
    expect((await sh(readableOf(file), { owner: 'T-2' })).lines).toEqual([file]);
    await processes.privateFolders.release('T-2', false);
    expect([(await sh(readableOf(file), { owner: 'T-2' })).lines, existsSync(file)]).toEqual([[], false]);
  });

  it("lends a spare's home to a task at the path that it had, and leaves it whole", async () => {
    const folder = scratch();
    const { sh, processes } = sandbox(folder);
    const spare = join(folder, 'data/worktrees/_prepared/one');
    for (const name of ['home', 'layers', 'tmp']) mkdirSync(join(spare, name), { recursive: true });
    await processes.privateFolders.borrow('spare', spare);
    const write = 'd=${XDG_DATA_HOME:-$HOME}; echo canary > $d/tool; echo $d/tool';
    const [file] = (await sh(write, { owner: 'spare' })).lines;
    await processes.privateFolders.forget('spare');
    for (const lent of [null, spare, null, spare]) {
      await processes.privateFolders.borrow('T-1', lent);
      expect((await sh(readableOf(file))).lines).toEqual(lent ? [file] : []);
      await processes.privateFolders.release('T-1', lent === null);
    }
  });

  it('keeps a credential store hidden when git replaces it during the turn', async () => {
    const { processes, request, home } = sandbox(scratch());
    writeFiles(home, canaries(['.git-credentials', 'next']));
    const lines: string[] = [];
    const child = await processes.start(
      request(`echo up; read go; ${readableOf('~/.git-credentials')}`, {
        onLine: ({ text }) => lines.push(text),
      }),
    );
    await expect.poll(() => lines).toEqual(['up']);
    renameSync(join(home, 'next'), join(home, '.git-credentials'));
    child.closeInput();
    await child.exited;
    expect(lines).toEqual(['up']);
  });

  it('does not follow a link that leads to what is hidden, or that a process left in a cache', async () => {
    const folder = scratch();
    const { sh, home } = sandbox(folder, { PIP_CACHE_DIR: join(folder, 'home/.npm/pip') });
    writeFiles(
      folder,
      canaries(['data/worktrees/T-2/file', 'home/notes/file', 'home/.npm/entry', 'work/entry']),
    );
    symlinkSync(join(folder, 'data/worktrees/T-2'), join(home, '.codex'));
    symlinkSync(join(home, 'notes'), join(home, '.npm/pip'));
    const { lines } = await sh(
      readableOf('~/.codex/file', '~/.npm/pip/file', '$PIP_CACHE_DIR/file', 'entry'),
      {
        writable: [join(home, '.codex')],
      },
    );
    expect(lines).toEqual(['entry']);
  });

  it("refuses ssh-agent's socket, unless it is passed", async () => {
    const folder = scratch();
    const SSH_AUTH_SOCK = join(folder, 'agent.sock');
    const server = createServer((socket) => socket.end('reached\n')).listen(SSH_AUTH_SOCK);
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const client = `node -e "require('net').connect('${SSH_AUTH_SOCK}').on('error', () => console.log('refused')).pipe(process.stdout)"`;
    expect((await sandbox(folder, { SSH_AUTH_SOCK }).sh(client)).lines).toEqual(['refused']);
    const passing = sandbox(folder, { SSH_AUTH_SOCK, CONTROL_PLANE_AGENT_PASS_ENV: 'SSH_AUTH_SOCK' });
    expect((await passing.sh(client)).lines).toEqual(['reached']);
  });

  it('names the setting that opens a path which failed a process', async () => {
    const folder = scratch();
    writeFiles(folder, { 'home/sdk/data': 'found\n' });
    const sdk = join(folder, 'home/sdk');
    expect((await sandbox(folder).sh('cat ~/sdk/data')).denials).toEqual([
      expect.stringMatching(/sdk\/data\. .*SANDBOX_READABLE/),
    ]);
    const { sh } = sandbox(folder, { CONTROL_PLANE_AGENT_SANDBOX_READABLE: sdk });
    expect(await sh('cat ~/sdk/data; touch ~/sdk/new')).toMatchObject({
      lines: ['found'],
      denials: [
        expect.stringMatching(/sdk\/new\. .*folder that holds it to CONTROL_PLANE_AGENT_SANDBOX_WRITABLE/),
      ],
    });
    expect((await sh('cat /usr/no-such-file')).denials).toBeUndefined();
  });
}
