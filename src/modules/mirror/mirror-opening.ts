import { createHash } from 'node:crypto';
import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode, messageOf, SettingsError } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';
import type { Log } from '../logging/log.js';
import { FileLock } from '../process/linux/file-lock.js';
import { deleteTree } from '../process/linux/file-trees.js';
import { accessRefusal, explained, isAccessRefusal } from './forge-failure.js';
import { gitCredentials } from './git-credentials.js';
import { RemoteAddress } from './remote-address.js';
import type { MirrorServices } from './remote-connection.js';
import { Mirror } from './mirror.js';
import { readConfig } from './mirror-store.js';

const CLONE_WAIT_SECONDS = 3600;

/** Opens a repository that the operator keeps. */
export async function openLocalMirror(
  services: MirrorServices,
  path: string,
  remote: string | null,
): Promise<Mirror> {
  const mirror = await inspect(services, await gitDirOf(services, path), remote, null);
  if (remote !== null && !(await mirror.forge?.address()))
    throw new SettingsError(`The mirror ${path} has no remote named ${remote}. Add it, or name another.`);
  return mirror;
}

/** Opens the runner's own mirror of a forge, and clones it first if there is none. */
export async function openOwnMirror(
  services: MirrorServices,
  mirrorsDir: string,
  url: string,
  log: Log,
): Promise<Mirror> {
  const address = new RemoteAddress(url);
  address.secrets.forEach((secret) => services.secrets.add(secret));
  const stem = join(mirrorsDir, address.name.replace(/[^\w.-]|^\./g, '_').slice(0, 100));
  const plain = `${stem}.git`;
  const unique = `${stem}-${createHash('sha256').update(address.identity).digest('hex').slice(0, 12)}.git`;

  const find = async (): Promise<Mirror | null> => {
    if (existsSync(unique)) return inspect(services, unique, 'origin', address);
    if (!existsSync(plain)) return null;
    const mirror = await inspect(services, plain, 'origin', address);
    const origin = (await mirror.config()).get('remote.origin.url')?.[0];
    if (!origin || new RemoteAddress(origin, plain).identity !== address.identity) return null;
    return mirror;
  };
  const found = await find();
  if (found) return found;

  log.info('Cloning a repository', { repository: address.name });
  const lock = await FileLock.take(`${stem}.lock`, CLONE_WAIT_SECONDS, services.closing);
  if (!lock) throw new RunFailure('mirror_busy', `Another process is still cloning ${address.name}.`);
  try {
    const madeMeanwhile = await find();
    if (madeMeanwhile) return madeMeanwhile;
    const gitDir = existsSync(plain) ? unique : plain;
    await clone(services, address, `${stem}.cloning`);
    renameSync(`${stem}.cloning`, gitDir);
    log.info('The repository is cloned', { repository: address.name });
    return await inspect(services, gitDir, 'origin', address);
  } finally {
    lock.release();
  }
}

async function clone(services: MirrorServices, address: RemoteAddress, staging: string): Promise<void> {
  const { git, settings, closing } = services;
  if (address.localPath)
    refuseUnusable(
      address.localPath,
      await readConfig(git, await gitDirOf(services, address.localPath)),
      false,
    );
  if (existsSync(staging)) await deleteTree(staging);
  const flags = [
    '--bare',
    '--single-branch',
    '--no-tags',
    '--dissociate',
    '--template=',
    '--origin=origin',
    '--progress',
  ];
  const { config, env } = await gitCredentials(address, services.token);
  try {
    await git.run(['clone', ...flags, '--', address.url, staging], {
      config,
      env: { ...env, GIT_DEFAULT_REF_FORMAT: 'files' },
      cwd: dirname(staging),
      network: true,
      signal: closing,
      timeoutSeconds: address.localPath ? CLONE_WAIT_SECONDS : settings.pool.fetchTimeout,
      renewOnProgress: true,
    });
  } catch (error) {
    const cause = await explained(services, address, error);
    if (!hasCode(cause, 'git_failed', 'git_timeout')) throw cause;
    const [code, advice] = isAccessRefusal(cause)
      ? (['forge_access_refused', accessRefusal(messageOf(cause))] as const)
      : (['forge_unreachable', `Check its address and the runner's network. ${messageOf(cause)}`] as const);
    throw new RunFailure(code, `${address.name} cannot be cloned. ${advice}`, { cause });
  }
}

async function gitDirOf({ git }: MirrorServices, path: string): Promise<string> {
  const gitDir = [join(path, '.git'), path, `${path}.git`].find((folder) => existsSync(folder)) ?? path;
  if (['HEAD', 'objects', 'refs', 'config'].every((name) => existsSync(join(gitDir, name)))) return gitDir;
  const { exitCode, stdout } = await git.attempt(
    ['rev-parse', '--path-format=absolute', '--git-common-dir'],
    { gitDir },
  );
  if (exitCode === 0) return stdout.toString().trim();
  throw new SettingsError(`${path} is not a git repository. Name a repository's top folder, or its URL.`);
}

async function inspect(
  services: MirrorServices,
  path: string,
  remote: string | null,
  address: RemoteAddress | null,
): Promise<Mirror> {
  const gitDir = await gitDirOf(services, path);
  const mirror = new Mirror(services, { gitDir, remote, address, objectFormat: 'sha1' });
  const config = await mirror.config();
  refuseUnusable(path, config, true);
  const objectFormat = config.get('extensions.objectformat')?.[0] ?? 'sha1';
  return objectFormat === 'sha1' ? mirror : new Mirror(services, { gitDir, remote, address, objectFormat });
}

function refuseUnusable(
  path: string,
  config: ReadonlyMap<string, readonly string[]>,
  isMirror: boolean,
): void {
  if ([...config.keys()].some((key) => /^extensions\.partialclone$|^remote\..*\.promisor$/.test(key)))
    throw new SettingsError(`${path} is a partial clone, and lacks files. Clone it again without --filter.`);
  if (isMirror && config.get('extensions.refstorage')?.[0] === 'reftable')
    throw new SettingsError(`${path} keeps its refs in a reftable. Run: git refs migrate --ref-format=files`);
}
