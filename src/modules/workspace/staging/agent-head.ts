import type { TaskFolder } from '../task-folder/task-folder.js';
import type { WorkSaver } from '../task-folder/work-saver.js';
import type { Copy } from '../copy/copy.js';
import type { StagingRepository } from './staging-repository.js';
import { few, Hold } from '../workspace-errors.js';

/** The commit on which the agent left its files. */
export interface AgentHead {
  readonly commit: string;
  /** The newest commit of the base that it contains. */
  readonly upstream: string;
  /** Whether it contains the mirror's tip of the task branch. */
  readonly containsTip: boolean;
}

/** Brings the agent's HEAD to the staging repository, and throws a `Hold` unless it can become the task branch without force. */
export async function readAgentHead(
  staging: StagingRepository,
  saver: WorkSaver,
  taskFolder: TaskFolder,
  copy: Copy,
): Promise<AgentHead> {
  const { branch, record } = taskFolder;
  const { tip, base, forkPoint, published } = record;
  const { repository } = copy;
  const operation = repository.unfinished();
  if (operation) {
    throw new Hold(
      'unfinished_merge',
      `A ${operation} has stopped and is not finished. Resolve any conflict and run "git ${operation} --continue", or run "git ${operation} --abort".`,
    );
  }
  const { ref, commit } = repository.head();
  const switched = (): Hold => {
    const place = ref ? `on branch ${few([ref.replace('refs/heads/', '')])}` : 'on a detached HEAD';
    return new Hold(
      'branch_switched',
      `${copy.state.path} is ${place}, expected ${branch}, and the work there does not descend from that branch. Check out ${branch} and bring the work to it.`,
    );
  };
  if (!commit) throw switched();

  const own = ref === taskFolder.ref ? commit : (repository.refs.read(taskFolder.ref) ?? tip);
  for (const id of new Set([commit, own])) if (id !== tip) await saver.adopt(staging, taskFolder, copy, id);
  if (!(await staging.isAncestor(own, commit))) throw switched();

  const containsTip = await staging.isAncestor(tip, commit);
  const anchor = published ?? forkPoint;
  if (!containsTip && !(await staging.isAncestor(anchor, commit))) {
    const lost = published ? 'which has been pushed' : 'where it left its base';
    // After a rebase, a reset would make the base's newer commits look like the task's own work.
    const fix = published ? 'Commit your work, run "git merge -s ours' : 'Run "git reset --soft';
    throw new Hold(
      'history_rewritten',
      `${branch} no longer contains ${anchor.slice(0, 12)}, ${lost}, and a push is never forced. ${fix} ${anchor.slice(0, 12)}" and check what the files then change.`,
    );
  }
  const upstream =
    commit === forkPoint || base === forkPoint ? forkPoint : await staging.mergeBase(commit, base);
  return { commit, containsTip, upstream: upstream ?? forkPoint };
}
