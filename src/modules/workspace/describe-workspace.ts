import type { MirrorStore } from '../mirror/mirror-store.js';
import type { TaskFolder } from './task-folder/task-folder.js';
import { onForge, type TaskRecord } from './task-folder/task-record.js';
import type { Workspace } from './workspace.js';
import type { BranchState, PlacedNeighbour, ReadBaseFile, WorkspaceCheckpoint } from './workspace-types.js';

export function runnerFileRevision({ usesBaseRunnerFile, base, forkPoint }: TaskRecord): string {
  return usesBaseRunnerFile ? base : forkPoint;
}

/** `topNames` are those of that revision's top folder, where known. A file under any other name costs no process. */
export function baseFileReader({ store, record }: TaskFolder, topNames?: readonly string[]): ReadBaseFile {
  const revision = runnerFileRevision(record);
  return async (path) =>
    topNames?.includes(path.split('/')[0] ?? '') === false ? null : store.readFile(revision, path);
}

/** The blob of a commit's `AGENTS.md`, which a catalog's checkpoints name. */
export async function agentsFileOf(store: MirrorStore, commit: string): Promise<string | null> {
  return (await store.run(['ls-tree', '--object-only', commit, '--', 'AGENTS.md'])) || null;
}

export function neighboursOf({ copies }: TaskFolder): PlacedNeighbour[] {
  return copies
    .filter(({ state, present }) => state.kind === 'neighbour' && present)
    .map((copy) => ({
      name: copy.state.name,
      path: copy.path,
      commit: copy.repository.head().commit ?? copy.state.commit,
    }))
    .sort((one, other) => one.name.localeCompare(other.name));
}

export function checkpointOf(workspace: Workspace, agentsMdBase: string | null): WorkspaceCheckpoint {
  const { publicId, branch, baseCommit, baseBranch, reused, neighbours, repository } = workspace;
  return {
    workspaceKey: publicId,
    branch,
    baseCommit,
    reused,
    neighbours: Object.fromEntries(neighbours.map(({ name, commit }) => [name, commit])),
    ...(baseBranch && { baseBranch }),
    ...(repository.key && {
      repositoryKey: repository.key,
      baseRevision: workspace.forkPoint,
      conventionsRevision: workspace.runnerFileRevision,
      agentsMdBase,
    }),
  };
}

export function branchStateOf(record: TaskRecord): BranchState {
  const {
    tip,
    base,
    baseBranch,
    forkPoint,
    forgeTip,
    purged = [],
    refused = false,
    ownMessages = [],
  } = record;
  return {
    ...{ tip, base, baseBranch, forkPoint, forgeTip, purged, refused, ownMessages },
    followsDefault: record.requestedBase === 'HEAD',
    isPublished: record.published !== null,
    onForge: onForge(record),
  };
}
