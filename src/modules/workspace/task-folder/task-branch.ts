import { existsSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { type Base, resolveBase } from '../../mirror/base.js';
import type { Mirror } from '../../mirror/mirror.js';
import { branchOf, PoolLayout } from '../pool-layout.js';
import type { AcquireRequest } from '../workspace-types.js';
import { WorkspaceError } from '../workspace-errors.js';
import { TaskFolder } from './task-folder.js';
import { Removal } from './removal.js';
import { removedSince } from './removed-history.js';
import { TaskFolders } from './task-folders.js';
import { newRecord, type TaskRecord } from './task-record.js';
import { WorkSaver } from './work-saver.js';

/** Decides where a task's branch stands: where it stood, where the forge has it, or at the base. */
@Injectable()
export class TaskBranch {
  constructor(
    private readonly layout: PoolLayout,
    private readonly taskFolders: TaskFolders,
    private readonly removal: Removal,
    private readonly saver: WorkSaver,
    private readonly mirrors: MirrorRegistry,
  ) {}

  async open(request: AcquireRequest, mirror: Mirror, base: Base): Promise<TaskFolder> {
    await this.refuseIfBegunElsewhere(request);
    const { publicId, repository, baseBranch } = request;
    const requestedBase = baseBranch || repository.baseRef;
    const now = {
      repositoryKey: repository.key,
      mirror: this.layout.describe(mirror),
      requestedBase,
      baseBranch: base.branch,
      base: base.commit,
    };
    let earlier = await this.taskFolders.load(publicId, mirror, repository.directory);
    const change = earlier && changeOf(earlier, mirror, now);
    if (earlier && change) {
      await this.giveUp(earlier, change);
      earlier = null;
    }
    if (earlier && (request.runnerFileFailed || earlier.record.forkPoint !== base.commit))
      await this.removal.removeIfBlank(earlier);

    const inMirror = mirror.refs.read(`refs/heads/${branchOf(publicId)}`);
    const local =
      earlier && earlier.record.tip !== inMirror ? await reconcile(earlier, mirror, inMirror) : inMirror;
    // Someone has moved the branch in the mirror. The copy follows that as it would follow the forge.
    const moved =
      inMirror && inMirror !== local && !(local && (await mirror.isAncestor(inMirror, local)))
        ? inMirror
        : null;
    const record = earlier && local ? earlier.record : null;
    // A forge that cannot be read has removed nothing, and a mirror that has no forge stands for one.
    const seen = base.staleBecause || !mirror.forge ? record?.forgeTip : null;
    const unchanged = seen && (await mirror.commitOf(seen));
    const forgeTip = (mirror.forge ? null : moved) ?? unchanged ?? base.forgeTip;
    const isNewTip = forgeTip && forgeTip !== earlier?.record.published && !base.staleBecause;
    const bases = isNewTip ? await request.earlierBases?.() : [];
    const removed = await removedSince(mirror, earlier?.record, { commit: base.commit, forgeTip }, bases);
    // A branch with nothing on it and no copy starts again from the base as it is now.
    const isBlank = record && !earlier?.exists && local === record.forkPoint && !record.published;
    const tip = (isBlank ? null : local) ?? forgeTip ?? base.commit;
    const kept = isBlank ? null : record;
    const forkPoint = kept?.forkPoint ?? (await mirror.mergeBase(tip, base.commit)) ?? base.commit;
    const start = kept ?? {
      ...newRecord({ ...now, forkPoint, tip }),
      savedRefs: earlier?.record.savedRefs ?? [],
      notices: earlier?.record.notices,
    };

    const taskFolder = new TaskFolder(this.layout, publicId, start, mirror);
    if (moved && moved !== base.forgeTip) await this.saver.keep(taskFolder, taskFolder, moved, 'mirror');
    const safe = earlier?.exists
      ? [...new Set([...start.safe, start.base, start.forgeTip ?? start.base])]
      : [];
    await taskFolder.moveBranch(tip, {
      ...now,
      ...removed,
      forgeTip,
      safe,
      lastUsedAt: Date.now(),
      ...(tip === forgeTip && { published: tip }),
    });
    return taskFolder;
  }

  /** Another runner made the earlier attempts, so only the forge can tell whether they left work. */
  private async refuseIfBegunElsewhere({
    publicId,
    repository,
    pool,
    previousRepositoryKey,
    signal,
  }: AcquireRequest): Promise<void> {
    const previous = pool.repositories.find(({ key }) => key !== null && key === previousRepositoryKey);
    if (!previous || previous.key === repository.key) return;
    const mirror = await this.mirrors.open(previous.source, signal);
    const { forgeTip } = await resolveBase(mirror, {
      ref: previous.baseRef,
      taskBranch: branchOf(publicId),
      signal,
    });
    if (forgeTip) throw repositoryChanged(previous.key);
  }

  private async giveUp(taskFolder: TaskFolder, change: WorkspaceError): Promise<void> {
    const { forkPoint } = taskFolder.record;
    const hasWork = taskFolder.exists && (await this.removal.whyKept(taskFolder)).length > 0;
    const tips = [taskFolder.record.tip, taskFolder.store.refs.read(taskFolder.ref) ?? forkPoint];
    if (hasWork || tips.some((tip) => tip !== forkPoint)) throw change;
    if (taskFolder.exists) await this.removal.remove(taskFolder);
    await taskFolder.store.deleteRef(taskFolder.ref);
  }
}

/**
 * Where the branch stands when the record and the mirror disagree: after a kill between the two writes, after an
 * operator's `fetch --prune` in the mirror, or with a new mirror. A copy's files must never meet a newer commit
 * than the one they grew from, or all that lies between would look undone.
 */
async function reconcile(
  { record, taskCopy, ref }: TaskFolder,
  mirror: Mirror,
  inMirror: string | null,
): Promise<string | null> {
  const { tip, published, forkPoint } = record;
  if (taskCopy?.present) {
    if (inMirror && inMirror === taskCopy.repository.refs.read(ref)) return inMirror;
    for (const commit of [tip, published, forkPoint])
      if (commit && (await mirror.commitOf(commit))) return commit;
    return inMirror;
  }
  const isUnpublished = tip !== published && (await mirror.commitOf(tip));
  return isUnpublished && (!inMirror || (await mirror.isAncestor(inMirror, tip))) ? tip : inMirror;
}

function changeOf(
  { record, store, ref }: TaskFolder,
  mirror: Mirror,
  now: Pick<TaskRecord, 'mirror' | 'requestedBase' | 'baseBranch'>,
): WorkspaceError | null {
  const isSameRepository =
    record.mirror.gitDir === now.mirror.gitDir ||
    !existsSync(store.gitDir) ||
    mirror.refs.read(ref) === record.tip;
  if (!isSameRepository) return repositoryChanged(record.repositoryKey);
  const isSameBase =
    record.requestedBase === now.requestedBase || (record.baseBranch ?? now.baseBranch) === now.baseBranch;
  if (isSameBase) return null;
  return new WorkspaceError(
    'base_changed',
    `The task has work that was cut from ${record.baseBranch}, and now names the base ${now.baseBranch ?? now.requestedBase}. Set the base back, or file a new task.`,
  );
}

function repositoryChanged(key: string | null): WorkspaceError {
  return new WorkspaceError(
    'repository_changed',
    `The task has work in ${key ?? 'one repository'}, and now names another. Set the repository back, or file a new task.`,
  );
}
