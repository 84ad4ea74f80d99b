import type { RepositoryConfig } from '../config/profile.js';
import { namesIn } from '../git/plain-file.js';
import type { TaskFolder } from './task-folder/task-folder.js';
import type { TaskRecord } from './task-folder/task-record.js';
import type { ReadBaseFile, Workspace, WorkspaceCheckpoint } from './workspace.js';

function runnerFileRevision({ usesBaseRunnerFile, base, forkPoint }: TaskRecord): string {
  return usesBaseRunnerFile ? base : forkPoint;
}

/** `topNames` are those of that revision's top folder, where known. A file under any other name costs no process. */
export function baseFileReader({ store, record }: TaskFolder, topNames?: readonly string[]): ReadBaseFile {
  return async (path) =>
    topNames?.includes(path.split('/')[0] ?? '') === false
      ? null
      : store.readFile(runnerFileRevision(record), path);
}

/** The blob of a commit's `AGENTS.md`, which a catalog's checkpoints name. */
export async function agentsFileOf({ store }: TaskFolder, commit: string): Promise<string | null> {
  return (await store.run(['ls-tree', '--object-only', commit, '--', 'AGENTS.md'])) || null;
}

/** What the runner is told of a prepared task folder. */
export async function describeWorkspace(
  taskFolder: TaskFolder,
  repository: RepositoryConfig,
  { reused, notes }: Pick<Workspace, 'reused' | 'notes'>,
): Promise<Workspace> {
  const { publicId, branch, record, copies } = taskFolder;
  const { tip, forkPoint, baseBranch, finished } = record;
  const revision = runnerFileRevision(record);
  const path = taskFolder.taskCopy?.path ?? taskFolder.path;
  const neighbours = copies
    .filter(({ state, present }) => state.kind === 'neighbour' && present)
    .map((copy) => ({
      name: copy.state.name,
      path: copy.path,
      commit: copy.repository.head().commit ?? copy.state.commit,
    }))
    .sort((one, other) => one.name.localeCompare(other.name));
  const checkpoint: WorkspaceCheckpoint = {
    workspaceKey: publicId,
    branch,
    baseCommit: tip,
    reused,
    neighbours: Object.fromEntries(neighbours.map(({ name, commit }) => [name, commit])),
    ...(baseBranch && { baseBranch }),
    ...(repository.key && {
      repositoryKey: repository.key,
      baseRevision: forkPoint,
      conventionsRevision: revision,
      agentsMdBase: await agentsFileOf(taskFolder, forkPoint),
    }),
  };
  return {
    publicId,
    repository,
    path,
    taskFolder: taskFolder.path,
    branch,
    baseCommit: tip,
    forkPoint,
    baseBranch,
    reused,
    neighbours,
    notes,
    sandbox: {
      writable: [taskFolder.path],
      readable: [...new Set(copies.flatMap(({ store }) => store.objectFolders))],
    },
    checkpoint,
    finished: finished?.commit === tip ? finished : null,
    runnerFileRevision: revision,
    readBaseFile: baseFileReader(taskFolder, !reused && tip === revision ? namesIn(path) : undefined),
  };
}
