import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import bytes from 'bytes';
import { split } from 'shlex';
import type { CoreServices } from '../../config/core-services.js';
import { messageOf } from '../../errors/errors.js';
import { poolFolders } from '../../config/folders.js';
import type { Settings } from '../../config/settings.js';
import { Git } from '../../git/git.js';
import { GitModule } from '../../git/git.module.js';
import { type Imports, withContext, SharedModule } from '../../host/context.js';
import { systemObstacle } from '../../host/other-systems.js';
import { findProgram } from '../../process/find-program.js';
import { ProcessModule } from '../../process/process.module.js';
import { SandboxUnavailable } from '../../process/sandbox/backends.js';
import { Sandbox } from '../../process/sandbox/sandbox.js';
import { failure, type Finding, ok, warning } from './findings.js';

/** The oldest release that the runner is tested with. */
const OLDEST_GIT = '2.39';

/** What must hold before a mirror can be opened. */
export async function checkHost(core: CoreServices): Promise<Finding[]> {
  return [checkSystem(), await checkGit(core), checkFolders(core.settings)];
}

function checkSystem(): Finding {
  const obstacle = systemObstacle();
  return obstacle
    ? failure('system', obstacle.cause, obstacle.fix)
    : ok('system', `Linux, Node ${process.versions.node}.`);
}

async function checkGit(core: CoreServices): Promise<Finding> {
  const fix = `Install git ${OLDEST_GIT} or later.`;
  const answer = await withContext([SharedModule.forRoot(core), GitModule], (context) =>
    context
      .get(Git)
      .run(['version'])
      .catch(() => ''),
  );
  const version = /\d+(\.\d+)+/.exec(answer)?.[0];
  if (!version) return failure('git', 'There is no working git on PATH.', fix);
  return version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0
    ? failure('git', `Git ${version} is too old.`, fix)
    : ok('git', `Git ${version}.`);
}

function checkFolders(settings: Settings): Finding {
  const { root, mirrorsDir } = poolFolders(settings);
  const fault = folderFault(root) ?? folderFault(mirrorsDir);
  if (fault) return fault;
  const { bavail, bsize } = statfsSync(nearestExisting(root));
  const free = `${root} has ${bytes(bavail * bsize)} free`;
  if (bavail * bsize >= settings.pool.minFreeDisk) return ok('disk', `${free}.`);
  return failure(
    'disk',
    `${free}, and no task is claimed below ${bytes(settings.pool.minFreeDisk)}.`,
    'Free some space ("cpa workspace list" shows what is kept), or lower CONTROL_PLANE_AGENT_MIN_FREE_DISK.',
  );
}

function folderFault(folder: string): Finding | null {
  const existing = nearestExisting(folder);
  const stats = statSync(existing);
  try {
    if (!stats.isDirectory()) throw new Error(`${existing} is not a folder`);
    accessSync(existing, constants.W_OK);
  } catch (error) {
    return failure(
      'disk',
      `${folder} cannot be written: ${messageOf(error)}.`,
      'Make it a folder of this user, or point CONTROL_PLANE_DATA_DIR or CONTROL_PLANE_AGENT_WORKTREE_ROOT at one.',
    );
  }
  // What root fetched into another user's mirrors, that user's runner could not replace.
  return process.getuid?.() === 0 && existing === folder && stats.uid !== 0
    ? failure('disk', `${folder} belongs to user ${stats.uid}.`, 'Run this as that user, not as root.')
    : null;
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

/** The hook is not run, since it may act on what it is asked. */
export function checkPublishHook({ runner, environment }: Settings): Finding[] {
  const [program] = split(runner.publishHook ?? '');
  if (!program || findProgram(program, environment.PATH, process.cwd())) return [];
  const fix = 'Install it and make it executable, or correct CONTROL_PLANE_AGENT_PUBLISH_HOOK.';
  return [failure('publish hook', `${program} cannot be run, so every push would be refused.`, fix)];
}

export async function checkSandbox(settings: Settings, shared: Imports): Promise<Finding> {
  try {
    const {
      backend,
      gaps,
      fix = '',
    } = await withContext([...shared, ProcessModule], (context) => context.get(Sandbox).status());
    const network =
      settings.agent.network === 'open' ? 'The network is open.' : 'They reach only the listed hosts.';
    const summary = [...(backend ? [`Agents run inside ${backend}.`, network] : []), ...gaps].join(' ');
    return gaps.length === 0 ? ok('sandbox', summary) : warning('sandbox', summary, fix);
  } catch (error) {
    if (error instanceof SandboxUnavailable) return failure('sandbox', error.reason, error.fix);
    throw error;
  }
}
