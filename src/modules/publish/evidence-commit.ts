import { Injectable } from '@nestjs/common';
import { allFinished } from '../mirror/abortable.js';
import { Secrets } from '../portability/secrets.js';
import type { SkippedFiles } from '../workspace/staging/left-out.js';
import type { StagedWork } from '../workspace/staging/staged-work.js';
import { WorkStager } from '../workspace/staging/work-stager.js';
import type { Diffstat } from '../workspace/workspace-types.js';
import type { Workspace } from '../workspace/workspace.js';
import { CommitMessages, isWorkInProgress } from './commit-message.js';
import { CommitRules } from './commit-rules.js';
import type { CommitRequest } from './evidence.js';
import { type Outgoing, OutgoingHistory } from './outgoing-history.js';

export interface Committed {
  /** Null when the branch holds nothing beyond its fork point. */
  readonly head: string | null;
  readonly diffstat: Diffstat;
  readonly skipped: SkippedFiles;
  /** Whether the commits were squashed because one of them may not be pushed. */
  readonly squashed: boolean;
}

interface CommitContext {
  readonly workspace: Workspace;
  readonly work: StagedWork;
  readonly request: CommitRequest;
  readonly messages: CommitMessages;
  /** Whether the repository wants one commit for each attempt. */
  readonly asOneCommit: boolean;
}

const NO_DIFF: Diffstat = { files: 0, insertions: 0, deletions: 0 };

/** Turns what the agent left into the tip of the task branch in the mirror, or throws the reason to hold it. */
@Injectable()
export class EvidenceCommit {
  constructor(
    private readonly stager: WorkStager,
    private readonly secrets: Secrets,
    private readonly rules: CommitRules,
    private readonly outgoing: OutgoingHistory,
  ) {}

  async make(workspace: Workspace, request: CommitRequest): Promise<Committed> {
    const rules = this.rules.of(workspace);
    const committing = this.stager.with(workspace, request, async (work) => {
      const { message, squash: asOneCommit } = await rules;
      const messages = new CommitMessages(workspace.publicId, request, this.secrets, message);
      return this.commit({ workspace, work, request, messages, asOneCommit });
    });
    return (await allFinished([committing, rules]))[0];
  }

  private async commit(context: CommitContext): Promise<Committed> {
    const { workspace, work, messages, asOneCommit } = context;
    const { head, staging } = work;
    const branch = workspace.branchState;
    const outcome = { head: null, diffstat: NO_DIFF, skipped: work.skipped, squashed: false };
    const hasCommits =
      head.commit !== head.upstream || (head.commit !== branch.forkPoint && branch.isPublished);
    const nothing = async (): Promise<Committed> => {
      // The agent has taken back the commits of an earlier attempt.
      if (!head.containsTip) await work.land(head.commit, messages.templated);
      return outcome;
    };
    if (!hasCommits && work.isUntouched) return nothing();

    const { commit, tree } = await this.propose(context, hasCommits);
    const outgoing = {
      staging,
      branch,
      messages,
      head: commit,
      agentHead: head.commit,
      upstream: head.upstream,
    };
    // The forge would refuse again what an earlier commit still holds, though the agent has removed it.
    const refused = branch.refused && (await this.outgoing.holdsDroppedFiles(outgoing));
    const squashes = asOneCommit || refused;
    const [diffstat, objection] = await allFinished([
      work.review(tree),
      squashes ? null : work.objection(commit),
    ]);
    if (!hasCommits && diffstat.files === 0) return nothing();
    if (!objection && !squashes) return { ...outcome, diffstat, head: await this.conform(work, outgoing) };

    if (objection) workspace.markGated();
    if (objection && !workspace.maySquash) throw objection;
    const squash = await this.squash(work, outgoing);
    return { ...outcome, diffstat, squashed: !asOneCommit, head: squash === head.upstream ? null : squash };
  }

  /** The agent's own last commit serves if it holds all the work. Otherwise one is put on top. */
  private async propose(
    { work, messages, request }: CommitContext,
    hasCommits: boolean,
  ): Promise<{ commit: string; tree: string }> {
    const { staging, head } = work;
    const tree = await work.tree();
    if (hasCommits) {
      const text = await staging.run(['cat-file', 'commit', head.commit]);
      const serves = request.wip !== undefined || !isWorkInProgress(text);
      if (serves && text.startsWith(`tree ${tree}\n`)) return { commit: head.commit, tree };
    }
    return { commit: staging.commit({ tree, parents: [head.commit], message: messages.current }), tree };
  }

  private async conform(work: StagedWork, outgoing: Outgoing): Promise<string> {
    const commit = await this.outgoing.conform(outgoing);
    const { templated } = outgoing.messages;
    await (commit === outgoing.head ? work.land(commit, templated) : work.replace(commit, templated));
    return commit;
  }

  /** The history gives way to a single commit of the files as they are now. */
  private async squash(work: StagedWork, outgoing: Outgoing): Promise<string> {
    const commit = await this.outgoing.squash(outgoing);
    const objection = await work.objection(commit);
    if (objection) throw objection;
    await work.replaceAlone(commit, outgoing.messages.templated);
    return commit;
  }
}
