import { Injectable } from '@nestjs/common';
import { messageOf } from '../../errors/errors.js';
import { policyOf } from '../../errors/failure-table.js';
import { Log } from '../../logging/log.js';
import { Profile } from '../../config/profile.js';
import { readTextFile } from '../../config/text-file.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Verification } from '../../protocol/approvals.js';
import type { RunContext, WorkContext } from '../../protocol/context.js';
import { failedAttemptIn } from '../../protocol/daemon-comments.js';
import type { Run } from '../../protocol/runs.js';
import { SUBMISSION } from '../../protocol/steering.js';
import { withDeadline } from '../deadline.js';
import { Executor } from '../executor.js';
import type { BriefRequest } from '../turn-types.js';
import type { Briefing } from './briefing.js';
import { earlierDirectives, oldestFirst, readComments, type Remark } from './remarks.js';
import { lastSession } from './session-checkpoint.js';
import { TaskInputs } from './task-inputs.js';

const READ_SECONDS = 60;
const RUNS_READ = 50;

/** Gathers what the prompt needs. A part that cannot be read is left out, and fails no run. */
@Injectable()
export class BriefingLoader {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly profile: Profile,
    private readonly executor: Executor,
    private readonly inputs: TaskInputs,
    private readonly log: Log,
  ) {}

  async brief(request: BriefRequest): Promise<Briefing> {
    const read = <Part>(part: string, load: (request: BriefRequest) => Promise<Part>): Promise<Part | null> =>
      withDeadline(request.signal, READ_SECONDS, (signal) => load({ ...request, signal })).catch(
        (error: unknown) => {
          if (!request.signal.aborted)
            this.log.warn(`The prompt goes without ${part}`, { cause: messageOf(error) });
          return null;
        },
      );

    const earlier = read('the last attempt', (bounded) => this.earlierRuns(bounded)).then(
      (runs) => runs ?? [],
    );
    const [context, work, conventions, comments, directives, failedVerification, failedRun] =
      await Promise.all([
        read("the run's context", ({ run, signal }) => this.client.runs.context(run.id, { signal })),
        read('memory', (bounded) => this.workContext(bounded)),
        read('the prompt file', () => this.conventions()),
        read('comments', ({ task, signal }) => readComments(this.client, task.id, { signal })),
        read('earlier directives', async ({ signal }) =>
          earlierDirectives(this.client, await earlier, { signal }),
        ),
        read('the last verification', (bounded) => this.failedVerification(bounded)),
        earlier.then(lastFailure),
      ]);
    return {
      instructions: context?.instructions ?? work?.instructions ?? null,
      conventions,
      comments: oldestFirst([...(comments ?? []), ...(directives ?? [])]).filter(
        (comment) => !repeats(comment, failedRun, failedVerification),
      ),
      submission: newestSubmission(context),
      failedVerification,
      failedRun,
      project: work?.operational?.project ?? null,
      inputs: await this.inputs.place(context?.inputs ?? [], request),
      memory: work?.memory ?? null,
      session: lastSession(this.executor.adapter, context?.checkpoints ?? []),
    };
  }

  private workContext({ task, run, signal }: BriefRequest): Promise<WorkContext> {
    const body = { task: task.id, runId: run.id, query: task.title, projectId: task.projectId ?? undefined };
    return this.client.tasks.context(body, { signal });
  }

  private async conventions(): Promise<string | null> {
    const { promptFile } = this.executor.params;
    const text = this.profile.executor.instructions ?? (promptFile && (await readTextFile(promptFile)));
    return text?.replaceAll('\r\n', '\n').trim() || null;
  }

  private async failedVerification({ task, signal }: BriefRequest): Promise<Verification | null> {
    if (task.verification?.status !== 'failed') return null;
    const { items } = await this.client.tasks.verifications(task.id, { limit: 1 }, { signal });
    return items[0] ?? null;
  }

  /** Newest first. */
  private async earlierRuns({ task, run, signal }: BriefRequest): Promise<Run[]> {
    if (run.attempt === 1) return [];
    const { items } = await this.client.runs.list({ taskId: task.id, limit: RUNS_READ }, { signal });
    return items.filter(({ id }) => id !== run.id);
  }
}

/** Looks past attempts that failed for this runner's set-up, which tell the agent nothing. */
function lastFailure(earlier: readonly Run[]): Run | null {
  const last = earlier.find(({ failureReason }) => !policyOf(failureReason).pausesAdapter);
  return last?.status === 'failed' ? last : null;
}

/** One that names a run is an agent's. */
function newestSubmission(context: RunContext | null): Briefing['submission'] {
  const submissions = (context?.artifacts ?? []).filter(({ type, runId }) => type === SUBMISSION && !runId);
  return submissions.sort((one, other) => Date.parse(other.createdAt) - Date.parse(one.createdAt))[0] ?? null;
}

/** Whether it only says again why the last attempt or verification failed, which has its own part of the prompt. */
function repeats(
  { author, runId, body }: Remark,
  run: Run | null,
  verification: Verification | null,
): boolean {
  if (author.kind === 'service')
    return verification !== null && failedAttemptIn(body)?.attempt === verification.attempt;
  const reason = run?.output?.reason;
  return runId === run?.id && typeof reason === 'string' && body.includes(reason);
}
