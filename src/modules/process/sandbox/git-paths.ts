import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { PoolConfig } from '../../config/profile.js';
import type { Settings } from '../../config/settings.js';
import { type PathRule, rules } from './path-rules.js';

/** The value of `path` in an include, of `--file` for a credential store, and of `-i` for ssh. */
const NAMED_FILE = /(?:^\s*(?:path|sslKey|cookieFile)\s*=|--file[= ]|\s-i\s)\s*["']?([^\s"']+)/gim;
const LOCAL_REMOTE = /^\s*(?:push)?url\s*=\s*"?((?:file:\/\/)?\/[^"\n]*)/gim;

/** The user's git configuration, with the files that it includes and the keys and stores that it names. */
export function globalGitFiles(home: string, { environment, connection }: Settings): string[] {
  const configs = [
    environment.GIT_CONFIG_GLOBAL,
    join(home, '.gitconfig'),
    join(connection.configHome, 'git/config'),
  ];
  const files = new Set(configs.filter((file) => file !== undefined));
  const follow = (text: string, folder: string): void => {
    for (const name of captures(text, NAMED_FILE)) files.add(resolve(folder, name.replace(/^~(?=\/)/, home)));
  };
  follow(environment.GIT_SSH_COMMAND ?? '', home);
  for (const file of files) follow(readIfAble(file), dirname(file));
  return [...files];
}

/** A forge on this machine is read-only. A mirror that the operator keeps is hidden, like the runner's own. */
export function repositoryRules(pool: PoolConfig | null): PathRule[] {
  if (!pool) return [];
  const entries = [
    ...pool.repositories,
    ...pool.neighbours,
    ...(pool.superproject ? [pool.superproject] : []),
  ];
  return entries.flatMap(({ source }) => {
    if (source.kind === 'forge') return forgeRules(source.url);
    const gitDir = gitFolder(source.path);
    const remotes = captures(readIfAble(join(gitDir, 'config')), LOCAL_REMOTE);
    return [
      ...remotes.flatMap(forgeRules),
      ...rules('readable', [source.path]),
      ...rules('hidden', [gitDir]),
    ];
  });
}

/** A repository's configuration may hold a password in a remote's address. */
export function configRules(gitDirs: readonly string[]): PathRule[] {
  const configs = gitDirs.map((folder) => join(folder, 'config'));
  return rules(
    'hidden',
    configs.filter((file) => /:\/\/[^/\s]+@|extraheader|helper/i.test(readIfAble(file))),
  );
}

function forgeRules(url: string): PathRule[] {
  const path = url.trim().replace(/^file:\/\//, '');
  if (!path.startsWith('/')) return [];
  const gitDir = gitFolder(path);
  return [...rules('readable', [path, gitDir]), ...configRules([gitDir])];
}

/** Where the refs and configuration of a bare repository, a checkout or a linked worktree lie. */
export function gitFolder(repository: string): string {
  const dotGit = join(repository, '.git');
  if (!existsSync(dotGit)) return repository;
  const linked = resolve(repository, /^gitdir: (.+)/.exec(readIfAble(dotGit))?.[1] ?? '.git');
  return resolve(linked, readIfAble(join(linked, 'commondir')).trim());
}

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, value = '']) => value);
}

/** What the daemon cannot read, a process of the same user cannot read either. */
function readIfAble(file: string): string {
  try {
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}
