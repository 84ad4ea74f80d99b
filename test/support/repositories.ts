import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const env = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
};

export const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 }).trim();

/** Writes the files; a null deletes one. */
export function writeFiles(folder: string, files: Record<string, string | Buffer | null>) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { recursive: true });
    else writeFileSync(path, content);
  }
}

/** A bare repository that stands for a forge, and a checkout from which a person pushes to it. */
export function createForge(
  folder: string,
  name = 'service',
  files: Record<string, string> = { 'README.md': 'Hello\n' },
) {
  const path = join(folder, 'forge', `${name}.git`);
  const checkout = join(folder, 'people', name);
  git(folder, 'init', '-q', '--bare', '-b', 'main', path);
  git(folder, 'init', '-q', '-b', 'main', checkout);
  git(checkout, 'remote', 'add', 'origin', path);

  /** Commits on the checkout's branch, pushes it and returns the commit. `pins` become gitlinks. */
  const commit = (changes: Record<string, string | Buffer | null>, pins: Record<string, string> = {}) => {
    writeFiles(checkout, changes);
    git(checkout, 'add', '-A');
    for (const [link, revision] of Object.entries(pins)) {
      mkdirSync(join(checkout, link), { recursive: true });
      git(checkout, 'update-index', '--add', '--cacheinfo', `160000,${revision},${link}`);
    }
    git(checkout, 'commit', '-q', '--allow-empty', '-m', 'Change');
    git(checkout, 'push', '-q', 'origin', 'HEAD');
    return git(checkout, 'rev-parse', 'HEAD');
  };
  return { path, checkout, commit, first: commit(files), git: (...args: string[]) => git(path, ...args) };
}
