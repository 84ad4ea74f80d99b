import { join } from 'node:path';
import type { CodedError } from '../../errors/errors.js';
import { copyIndex, entryAt } from '../../git/plain-file.js';
import type { Copy } from '../copy/copy.js';
import type { Snapshot } from '../copy/snapshot.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import { onForge } from '../task-folder/task-record.js';
import type { WorkSaver } from '../task-folder/work-saver.js';
import type { Diffstat } from '../workspace-types.js';
import type { AgentHead } from './agent-head.js';
import type { SkippedFiles } from './left-out.js';
import type { StagingRepositories, StagingRepository } from './staging-repository.js';
import { reviewTree } from './tree-review.js';

/** What was read from a copy. */
interface Reading {
  readonly taskFolder: TaskFolder;
  readonly copy: Copy;
  readonly head: AgentHead;
  readonly snapshot: Snapshot;
}

/** What an agent left in its copy, in a staging repository. Commits are made there, and one of them lands. */
export class StagedWork {
  constructor(
    readonly staging: StagingRepository,
    private readonly reading: Reading,
    private readonly saver: WorkSaver,
    private readonly stagingRepositories: StagingRepositories,
  ) {}

  get head(): AgentHead {
    return this.reading.head;
  }

  get skipped(): SkippedFiles {
    return this.reading.snapshot;
  }

  /** Whether HEAD and the files are as the copy was given them. */
  get isUntouched(): boolean {
    const { snapshot, head, copy } = this.reading;
    return !snapshot.tree && head.commit === copy.state.commit;
  }

  /** The files as they are now. */
  async tree(): Promise<string> {
    const { snapshot, copy } = this.reading;
    return snapshot.tree ?? this.staging.run(['rev-parse', `${copy.state.commit}^{tree}`]);
  }

  /** How a tree differs from its base. Throws a `Hold` for one that may not go out. */
  review(tree: string): Promise<Diffstat> {
    const { taskFolder, copy, head } = this.reading;
    return reviewTree(this.staging, taskFolder, copy, head.upstream, tree);
  }

  /** What the gate says of a commit and its outgoing history. */
  objection(commit: string): Promise<CodedError | null> {
    return this.saver.objection(this.staging, this.reading.taskFolder, this.reading.copy, commit);
  }

  /**
   * Makes the agent's HEAD, or a commit on top of it, the tip of the task's branch. `ownMessage` is the daemon's,
   * where it follows a template.
   */
  land(commit: string, ownMessage: string | null): Promise<void> {
    return this.moveBranch(this.staging, commit, { containsTip: this.head.containsTip, ownMessage });
  }

  /** Lands a commit in place of the agent's, which then need no saving. */
  async replace(commit: string, ownMessage: string | null, staging = this.staging): Promise<void> {
    const containsTip = await staging.isAncestor(this.reading.taskFolder.record.tip, commit);
    await this.moveBranch(staging, commit, { containsTip, ownMessage, replaces: this.head.commit });
  }

  /** The same where the gate would hold the agent's commits: nothing but this one goes to the mirror. */
  replaceAlone(commit: string, ownMessage: string | null): Promise<void> {
    const { staging } = this;
    const { store, record } = this.reading.taskFolder;
    return this.stagingRepositories.with(store, {}, async (clean) => {
      await clean.adopt(staging.objectsDir, [commit], onForge(record));
      if (entryAt(staging.lfsDir)) await clean.adoptLfs(staging.lfsDir, await lfsObjectsOf(staging, commit));
      await this.replace(commit, ownMessage, clean);
    });
  }

  /** In this order, a kill at any point leaves what looks like the agent's own staging or its own commit. */
  private async moveBranch(
    staging: StagingRepository,
    commit: string,
    {
      containsTip,
      ownMessage,
      replaces,
    }: { containsTip: boolean; ownMessage: string | null; replaces?: string },
  ): Promise<void> {
    const { taskFolder, copy, snapshot } = this.reading;
    const { repository } = copy;
    await staging.moveTo(taskFolder.store.gitDir);
    if (!containsTip) await this.saver.keep(taskFolder, copy, taskFolder.record.tip, 'earlier');
    const index = snapshot.index ?? join(staging.gitDir, 'index');
    if (!snapshot.index) await copyIndex(copy.index, index);
    repository.installIndex(index);
    repository.setRef(taskFolder.ref, commit);
    repository.setHead(`ref: ${taskFolder.ref}`);
    const known = taskFolder.record.ownMessages ?? [];
    const messages = ownMessage !== null && { ownMessages: [...new Set([...known, ownMessage])] };
    await taskFolder.moveBranch(commit, { gated: false, hold: null, ...messages }, replaces);
  }
}

async function lfsObjectsOf(staging: StagingRepository, commit: string): Promise<string[]> {
  const { stdout } = await staging.git.attempt(
    ['grep', '-h', '-E', '^oid sha256:[0-9a-f]{64}$', commit],
    staging.options(),
  );
  return stdout.toString().match(/[\da-f]{64}/g) ?? [];
}
