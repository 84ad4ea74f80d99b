import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { copyIndex, entryAt } from '../git/plain-file.js';
import { allFinished } from '../mirror/abortable.js';
import { Secrets } from '../portability/secrets.js';
import type { TaskFolder } from '../workspace/task-folder/task-folder.js';
import { foreignContent } from '../workspace/task-folder/inspector.js';
import { PinnedCopies } from '../workspace/task-folder/pinned-copies.js';
import { onForge } from '../workspace/task-folder/task-record.js';
import { WorkSaver } from '../workspace/task-folder/work-saver.js';
import type { Copy } from '../workspace/copy/copy.js';
import { type Snapshot, takeSnapshot } from '../workspace/copy/snapshot.js';
import { type StagingRepository, StagingRepositories } from '../workspace/copy/staging-repository.js';
import type { Workspace } from '../workspace/workspace.js';
import { type AgentHead, readAgentHead } from './agent-head.js';
import { CommitMessages, isWorkInProgress } from './commit-message.js';
import { CommitRules } from './commit-rules.js';
import type { CommitRequest, Diffstat } from './evidence.js';
import { type Outgoing, OutgoingHistory } from './outgoing-history.js';
import { reviewTree } from './tree-review.js';

export interface Committed {
  /** Null when the branch holds nothing beyond its fork point. */
  readonly head: string | null;
  readonly diffstat: Diffstat;
  readonly leftOut: Pick<Snapshot, 'ignored' | 'dependencies' | 'changedBySetup'>;
  /** Whether the commits were squashed because one of them may not be pushed. */
  readonly squashed: boolean;
}

interface CommitContext {
  readonly staging: StagingRepository;
  readonly workspace: Workspace;
  readonly taskFolder: TaskFolder;
  readonly copy: Copy;
  readonly head: AgentHead;
  readonly snapshot: Snapshot;
  readonly messages: CommitMessages;
  /** Whether the repository wants one commit for each attempt. */
  readonly asOneCommit: boolean;
}

const NO_DIFF: Diffstat = { files: 0, insertions: 0, deletions: 0 };

/** Turns what the agent left into the tip of the task branch in the mirror, or throws the reason to hold it. */
@Injectable()
export class EvidenceCommit {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly saver: WorkSaver,
    private readonly pinned: PinnedCopies,
    private readonly secrets: Secrets,
    private readonly rules: CommitRules,
    private readonly outgoing: OutgoingHistory,
  ) {}

  make(workspace: Workspace, request: CommitRequest): Promise<Committed> {
    const { taskFolder, maySquash } = workspace;
    return this.stagingRepositories.with(taskFolder.store, request, async (staging) => {
      const work = await this.gather(staging, workspace, request);
      const { copy, head, snapshot } = work;
      const outcome = { head: null, diffstat: NO_DIFF, leftOut: snapshot, squashed: false };
      const { forkPoint, published } = taskFolder.record;
      const hasCommits = head.commit !== head.upstream || (head.commit !== forkPoint && published !== null);
      const nothing = async (): Promise<Committed> => {
        // The agent has taken back the commits of an earlier attempt.
        if (!head.containsTip) await this.land(work, head.commit, false);
        return outcome;
      };
      if (!hasCommits && !snapshot.tree && head.commit === copy.state.commit) return nothing();

      const { commit, tree } = await this.propose(work, hasCommits, request);
      const outgoing = {
        ...work,
        record: taskFolder.record,
        head: commit,
        agentHead: head.commit,
        upstream: head.upstream,
      };
      // The forge would refuse again what an earlier commit still holds, though the agent has removed it.
      const refused = taskFolder.record.refused === true && (await this.outgoing.holdsDroppedFiles(outgoing));
      const squashes = work.asOneCommit || refused;
      const [diffstat, objection] = await allFinished([
        reviewTree(staging, taskFolder, copy, head.upstream, tree),
        squashes ? null : this.saver.objection(staging, taskFolder, copy, commit),
      ]);
      if (!hasCommits && diffstat.files === 0) return nothing();
      if (!objection && !squashes) return { ...outcome, diffstat, head: await this.conform(work, outgoing) };

      if (objection) workspace.markGated();
      if (objection && !maySquash) throw objection;
      const squash = await this.squash(work, outgoing);
      return {
        ...outcome,
        diffstat,
        squashed: !work.asOneCommit,
        head: squash === head.upstream ? null : squash,
      };
    });
  }

  /** Reads HEAD, the files and the neighbours side by side. Of several holds, the one about HEAD comes first. */
  private async gather(
    staging: StagingRepository,
    workspace: Workspace,
    request: CommitRequest,
  ): Promise<CommitContext> {
    const { taskFolder } = workspace;
    taskFolder.regainAccess();
    const copy = taskFolder.soundCopy();
    const reading = takeSnapshot(staging, copy).then((snapshot) => {
      const fault = snapshot.fault ?? foreignContent(taskFolder, copy, snapshot);
      if (fault) throw fault;
      return snapshot;
    });
    const pointers = reading.then(
      ({ gitlinks }) => new Map([...gitlinks].map(([path, id]) => [`${copy.state.path}/${path}`, id])),
      () => new Map<string, string>(),
    );
    const [head, snapshot, rules] = await allFinished([
      readAgentHead(staging, this.saver, taskFolder, copy),
      reading,
      this.rules.of(workspace),
      this.pinned.check(taskFolder, pointers, request.signal),
    ]);
    return {
      staging,
      workspace,
      taskFolder,
      copy,
      head,
      snapshot,
      messages: new CommitMessages(taskFolder.publicId, request, this.secrets, rules.message),
      asOneCommit: rules.squash,
    };
  }

  /** The agent's own last commit serves if it holds all the work. Otherwise one is put on top. */
  private async propose(
    { staging, copy, head, snapshot, messages }: CommitContext,
    hasCommits: boolean,
    { wip }: CommitRequest,
  ): Promise<{ commit: string; tree: string }> {
    const tree = snapshot.tree ?? (await staging.run(['rev-parse', `${copy.state.commit}^{tree}`]));
    if (hasCommits) {
      const text = await staging.run(['cat-file', 'commit', head.commit]);
      const serves = wip !== undefined || !isWorkInProgress(text);
      if (serves && text.startsWith(`tree ${tree}\n`)) return { commit: head.commit, tree };
    }
    return { commit: staging.commit({ tree, parents: [head.commit], message: messages.current }), tree };
  }

  private async conform(work: CommitContext, outgoing: Outgoing): Promise<string> {
    const commit = await this.outgoing.conform(outgoing);
    if (commit === outgoing.head) return this.land(work, commit, work.head.containsTip);
    return this.replace(work, commit);
  }

  /** The history gives way to a single commit of the files as they are now. */
  private async squash(work: CommitContext, outgoing: Outgoing): Promise<string> {
    const { staging, taskFolder, copy } = work;
    const commit = await this.outgoing.squash(outgoing);
    const objection = await this.saver.objection(staging, taskFolder, copy, commit);
    if (objection) throw objection;

    // Commits that the gate would hold may lie on this staging repository, so the new one moves to a clean one before it goes to the mirror.
    return this.stagingRepositories.with(taskFolder.store, {}, async (clean) => {
      await clean.adopt(staging.objectsDir, [commit], onForge(taskFolder.record));
      if (entryAt(staging.lfsDir)) await clean.adoptLfs(staging.lfsDir, await lfsObjectsOf(staging, commit));
      return this.replace({ ...work, staging: clean }, commit);
    });
  }

  /** Lands a commit in place of the agent's, which then need no saving. */
  private async replace(work: CommitContext, commit: string): Promise<string> {
    const { staging, taskFolder, head } = work;
    return this.land(work, commit, await staging.isAncestor(taskFolder.record.tip, commit), head.commit);
  }

  /** In this order, a kill at any point leaves what looks like the agent's own staging or its own commit. */
  private async land(
    { staging, workspace, taskFolder, copy, snapshot, messages }: CommitContext,
    commit: string,
    containsTip: boolean,
    replaces?: string,
  ): Promise<string> {
    const { repository } = copy;
    await staging.moveTo(taskFolder.store.gitDir);
    if (!containsTip) await this.saver.keep(taskFolder, copy, taskFolder.record.tip, 'earlier');
    const index = snapshot.index ?? join(staging.gitDir, 'index');
    if (!snapshot.index) await copyIndex(copy.index, index);
    repository.installIndex(index);
    repository.setRef(taskFolder.ref, commit);
    repository.setHead(`ref: ${taskFolder.ref}`);
    await workspace.advance(commit, messages.hasTemplate ? messages.current : null, replaces);
    return commit;
  }
}

async function lfsObjectsOf(staging: StagingRepository, commit: string): Promise<string[]> {
  const { stdout } = await staging.git.attempt(
    ['grep', '-h', '-E', '^oid sha256:[0-9a-f]{64}$', commit],
    staging.options(),
  );
  return stdout.toString().match(/[\da-f]{64}/g) ?? [];
}
