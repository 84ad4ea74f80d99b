import { Injectable } from '@nestjs/common';
import { ForgeFailure } from '../../../adapter/api/forge-api.js';
import type {
  ForgeCheck,
  ForgeComment,
  ForgeIssue,
  PullRequest,
  Thread,
} from '../../../adapter/api/forge.js';
import { CodedError } from '../../../errors/errors.js';
import { Redactor } from '../../../portability/redactor.js';
import { stateOf } from '../../../protocol/task-state.js';
import { Database } from '../../store/database.js';
import type { StoredTask } from '../../store/records.js';
import { isFinished, isUnderVerification } from '../../tasks/task-state.js';
import { Branches } from '../branches.js';
import type { ForgeSession } from '../forge-session.js';
import { numbered } from '../links.js';
import { type NewComment, newComments } from '../peoples-comments.js';
import type { ForgeLink } from '../records.js';
import { checkKey, describeFailure } from './ci.js';

/** The prompt has 12,000 characters for comments that are not people's. */
const LOG_CHARS = 7500;
const JOBS_DESCRIBED = 3;

/** What the forge says of one task now. */
export interface Observation {
  /** The task before the forge was asked. If it has run since, what is said of the head is out of date. */
  readonly task: StoredTask;
  readonly issue: ForgeIssue | null;
  readonly pullRequest: PullRequest | null;
  readonly threads: readonly { thread: Thread; comments: ForgeComment[] }[];
  readonly said: readonly NewComment[];
  readonly checks: readonly ForgeCheck[];
  /** Set while the task goes on, and its pull request is open or was closed for purged commits. */
  readonly branch: BranchFacts | null;
  /** Set while the work waits, and the pull request shows the branch's real tip. */
  readonly head: HeadFacts | null;
  /** Why some of it could not be read. */
  readonly failure: Error | null;
}

interface BranchFacts {
  readonly tip: string;
  readonly baseTip: string;
  readonly purged: string | null;
}

export interface HeadFacts {
  readonly commit: string;
  readonly conflicts: readonly string[] | null;
  /** The jobs whose failure is news, and an account of the first few. */
  readonly failed: readonly ForgeCheck[];
  readonly reports: readonly string[];
}

/** Reads all that a task's next step depends on, and changes nothing. */
@Injectable()
export class ForgeReader {
  constructor(
    private readonly database: Database,
    private readonly branches: Branches,
    private readonly redactor: Redactor,
  ) {}

  async read(session: ForgeSession, task: StoredTask, link: ForgeLink): Promise<Observation> {
    const { calls } = session;
    // The issue comes first: if a merge has closed it, the pull request then shows that merge.
    const issueNumber = await this.issueOf(link);
    const issue = issueNumber ? await session.issue(issueNumber) : null;
    const pullRequest = link.pullRequest && (await calls.pullRequest(link.pullRequest.number));
    const threads = [];
    const said: NewComment[] = [];
    for (const [kind, found] of [
      ['issue', issue],
      ['pull_request', pullRequest],
    ] as const) {
      if (!found) continue;
      const thread = { kind, number: found.number };
      const comments = await calls.comments(thread);
      threads.push({ thread, comments });
      said.push(...(await newComments(session, thread, comments, link.seen)));
    }
    const isOpen = pullRequest?.state === 'open';
    const checks = isOpen ? await calls.checks(pullRequest) : [];
    let failure: Error | null = null;
    let branch: BranchFacts | null = null;
    let head: HeadFacts | null = null;
    try {
      if (pullRequest && (isOpen || link.purged) && !isFinished(task))
        branch = await this.readBranch(session, link, pullRequest);
      if (isOpen && branch && (isUnderVerification(task) || stateOf(task) === 'queued'))
        head = await this.readHead(session, link, pullRequest, branch, checks);
    } catch (error) {
      // People's comments and a merge count even while git gets no answer.
      if (!(error instanceof CodedError || error instanceof ForgeFailure)) throw error;
      failure = error;
    }
    return {
      task,
      issue,
      pullRequest,
      threads,
      said: said.sort((one, other) => +one.createdAt - +other.createdAt),
      checks,
      branch,
      head,
      failure,
    };
  }

  /** An issue belongs to its newest task alone. */
  private async issueOf({ id, repository, issue }: ForgeLink): Promise<number | null> {
    const claim = issue && (await this.database.view().issueClaims.find(numbered(repository, issue.number)));
    return issue && claim?.taskId === id ? issue.number : null;
  }

  private async readBranch(
    { repository }: ForgeSession,
    { handIn }: ForgeLink,
    { base }: PullRequest,
  ): Promise<BranchFacts | null> {
    if (!handIn) return null;
    const tips = await this.branches.tips(repository, [handIn.branch, base]);
    const [tip, baseTip] = [tips.get(handIn.branch), tips.get(base)];
    if (!tip || !baseTip) return null;
    // A base that a person has chosen since never had the commits of the first.
    const formerBases = base === handIn.base ? handIn.formerBases : [];
    return { tip, baseTip, purged: await this.branches.purged(repository, tip, formerBases, baseTip) };
  }

  private async readHead(
    { calls, repository }: ForgeSession,
    { seen }: ForgeLink,
    { head: commit }: PullRequest,
    { tip, baseTip, purged }: BranchFacts,
    checks: readonly ForgeCheck[],
  ): Promise<HeadFacts> {
    if (tip !== commit)
      throw new ForgeFailure('unavailable', 'The pull request does not show the newest push yet.');
    const failed = checks.filter(
      (check) => check.state === 'failed' && !seen.includes(checkKey(commit, check)),
    );
    const described = failed.slice(0, JOBS_DESCRIBED);
    const reports: string[] = [];
    for (const check of described) {
      const log = await calls.checkLog(check).catch(withoutLog);
      reports.push(describeFailure(check, log, this.redactor, Math.floor(LOG_CHARS / described.length)));
    }
    // The agent cannot mend such a branch by a merge, so it is given no conflict.
    const conflicts = purged ? null : await this.branches.conflicts(repository, commit, baseTip);
    return { commit, conflicts, failed, reports };
  }
}

/** Logs often lie on another host, which a firewall may never let through. The job's name and link do then. */
function withoutLog(error: unknown): null {
  if (error instanceof ForgeFailure && !error.retryAt) return null;
  throw error;
}
