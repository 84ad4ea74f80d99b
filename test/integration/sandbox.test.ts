import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import type { RepositorySource } from '../../src/modules/config/profile.js';
import { containmentSuite } from '../process/containment-suite.js';
import { containment } from '../process/support.js';
import { createForge, git, writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

describe('a process in the sandbox', () => containmentSuite('required'));

function sandbox(folder: string, env: Record<string, string> = {}, sources: RepositorySource[] = []) {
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
  return containment({ CONTROL_PLANE_AGENT_SANDBOX: 'required', ...env }, { pool }, folder);
}

/** A script that prints those of `paths` that it may write. It changes nothing. */
const writableOf = (...paths: string[]) => `for p in ${paths.join(' ')}; do test -w $p && echo $p; done`;

describe('what the sandbox shows', () => {
  it('is on by default, with a PID namespace of its own', async () => {
    const { sh, processes } = containment({});
    expect((await sh(`test -e /proc/${process.pid}/environ || echo unseen`)).lines).toEqual(['unseen']);
    expect(processes.readiness()).toEqual({ ready: true, details: { sandbox: true } });
  });

  it("hides the daemon's state and credentials and other tasks' copies", async () => {
    const folder = scratch();
    const secret = [
      'data/server/operator.key',
      'data/worktrees/T-2/service/file',
      'data/worktrees/.mirrors/service.git/config',
      'data/worktrees/.runtime/logs/raw',
      'home/.ssh/id_ed25519',
      'home/.netrc',
      'home/.config/iam/credentials.json',
      'home/.config/git/credentials',
      'home/work.gitconfig',
      'stores/forge',
      'forge-token',
      'private/notes',
    ];
    writeFiles(folder, {
      ...Object.fromEntries(secret.map((name) => [name, 'canary\n'])),
      'home/.gitconfig': `# canary\n[include]\npath = work.gitconfig\n[credential]\nhelper = store --file=${folder}/stores/forge\n`,
      'data/worktrees/T-1/service/own': 'canary\n',
    });
    const { sh } = sandbox(folder, {
      FORGE_TOKEN_FILE: join(folder, 'forge-token'),
      CONTROL_PLANE_AGENT_SANDBOX_HIDDEN: join(folder, 'private'),
    });
    const cwd = join(folder, 'data/worktrees/T-1/service');
    expect((await sh(`grep -rl canary ${folder}`, { cwd })).lines).toEqual([join(cwd, 'own')]);
  });

  it("keeps mirrors, local forges, programs and the daemon's code read-only", async () => {
    const folder = scratch();
    const [forge, other] = [createForge(folder), createForge(folder, 'library')];
    const mirror = join(folder, 'library.git');
    git(folder, 'clone', '-q', '--bare', other.path, mirror);
    git(mirror, 'remote', 'add', 'second', `https://bot:${'canary'}@forge.invalid/library.git`);
    git(forge.checkout, 'remote', 'add', 'second', `https://bot:${'canary'}@forge.invalid/service.git`);
    const bin = join(folder, 'home/.local/bin');
    const { sh, cwd } = sandbox(folder, { PATH: `${bin}:${process.env.PATH}` }, [
      { kind: 'forge', url: forge.checkout },
      { kind: 'mirror', path: mirror, remote: 'origin' },
    ]);
    const code = fileURLToPath(new URL('../../package.json', import.meta.url));
    const paths = [
      mirror,
      `${mirror}/objects`,
      other.path,
      `${forge.checkout}/.git/hooks`,
      bin,
      code,
      process.execPath,
    ];
    const script = `${writableOf(...paths, cwd)}; grep -rl canary ${folder}; ls ${mirror}`;
    expect((await sh(script, { readable: [`${mirror}/objects`] })).lines).toEqual([cwd, 'objects']);
  });

  it("lets nothing reach the configuration of the daemon's git", async () => {
    const folder = scratch();
    const { sh, home } = sandbox(folder);
    await sh(`cd; git config --global core.fsmonitor planted; rm -f .gitconfig; echo planted >> .gitconfig
      mv .config moved; mv ${folder} ${folder}.moved; mkdir -p .config/git .ssh; echo planted | tee .config/git/config .ssh/config`);
    expect(readFileSync(join(home, '.gitconfig'), 'utf8')).toBe('');
    expect(['.config/git/config', '.ssh/config'].filter((name) => existsSync(join(home, name)))).toEqual([]);
  });

  it('keeps logins, session folders, caches and git working', async () => {
    const folder = scratch();
    writeFiles(folder, {
      'home/.claude/.credentials.json': 'login\n',
      'data/cargo/keep': '',
      'data/..1/key': 'granted\n',
    });
    symlinkSync('..1/key', join(folder, 'data/key'));
    const { sh, home } = sandbox(folder, {
      CARGO_HOME: join(folder, 'data/cargo'),
      MODEL_KEY_FILE: join(folder, 'data/key'),
    });
    const result = await sh(
      `set -e; cat ~/.claude/.credentials.json $MODEL_KEY_FILE; mkdir ~/.codex; touch ~/.codex/session $CARGO_HOME/crate; rm $(mktemp)
      git init -q -b main; git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m One`,
      { credentials: ['MODEL_KEY_FILE'] },
    );
    expect(result).toMatchObject({ exitCode: 0, stderrTail: '', lines: ['login', 'granted'] });
    expect(existsSync(join(home, '.codex/session'))).toBe(true);
  });

  it('keeps a credential store hidden when git replaces it during the turn', async () => {
    const folder = scratch();
    writeFiles(folder, {
      'home/.git-credentials': 'canary\n',
      'home/.claude/login': 'login\n',
      'home/.ssh/id': 'canary\n',
    });
    const { processes, request, sh, home } = sandbox(folder);
    const lines: string[] = [];
    const script =
      'cat ~/.claude/login; read go; grep -rl canary ~; mkdir ~/.new; echo kept | tee ~/.new/a > ~/.claude/b';
    const child = await processes.start(request(script, { onLine: ({ text }) => lines.push(text) }));
    await expect.poll(() => lines).toEqual(['login']);
    writeFiles(home, { next: 'canary\n' });
    renameSync(join(home, 'next'), join(home, '.git-credentials'));
    child.closeInput();
    await child.exited;

    expect(lines).toEqual(['login']);
    expect(readFileSync(join(home, '.claude/b'), 'utf8')).toBe('kept\n');
    expect((await sh('cat ~/.new/a')).lines).toEqual(['kept']);
  });

  it('protects a git configuration that is a link', async () => {
    const folder = scratch();
    writeFiles(folder, { 'home/dotfiles/gitconfig': '# canary\n' });
    symlinkSync('dotfiles/gitconfig', join(folder, 'home/.gitconfig'));
    const { sh, home } = sandbox(folder);
    const { lines } = await sh(
      'cd; cat .gitconfig; echo planted >> .gitconfig; rm .gitconfig; echo planted > .gitconfig',
    );
    expect([lines, readFileSync(join(home, '.gitconfig'), 'utf8')]).toEqual([[], '# canary\n']);
  });

  it('does not follow a link in the home folder to what is hidden', async () => {
    const folder = scratch();
    writeFiles(folder, { 'data/server/operator.key': 'canary\n' });
    const { sh, home } = sandbox(folder);
    await sh(`ln -s ${folder}/data/server ~/.codex; ln -s ${folder}/data/server/operator.key ~/.bashrc`);
    const { lines } = await sh('cat ~/.codex/operator.key ~/.bashrc; echo end', {
      writable: [join(home, '.codex')],
    });
    expect(lines).toEqual(['end']);
  });

  it('does not let the copy be swapped for a link to what is hidden', async () => {
    const folder = scratch();
    const container = join(folder, 'data/worktrees/T-1');
    const cwd = join(container, 'service');
    mkdirSync(cwd, { recursive: true });
    const { exitCode } = await sandbox(folder).sh('cd .. && touch plan.md && mv service old', {
      cwd,
      writable: [container],
    });
    expect([exitCode, existsSync(join(container, 'plan.md')), existsSync(cwd)]).toEqual([1, true, true]);
  });
});
