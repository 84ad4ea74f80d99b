import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { CODING_TASK } from '../../protocol/ext.js';
import type { Task } from '../../protocol/tasks.js';
import { describeResult, readResult, type RunResult } from '../exec/exec-result.js';
import { describeFailure } from '../task/run-facts.js';
import { stateOf, type TaskState } from '../../protocol/task-state.js';

const POLL_MS = 50;
const PATIENCE_MS = 120_000;

/** The operator's part in the demo: adding tasks and reviewing them. */
export class Story {
  readonly results: RunResult[] = [];

  constructor(
    private readonly operator: ControlPlaneClient,
    private readonly tell: (...lines: string[]) => void,
    private readonly signal: AbortSignal,
  ) {}

  async add(title: string, description?: string): Promise<Task> {
    const task = await this.operator.tasks.create({ title, description, typeKey: CODING_TASK });
    this.tell('', `$ cpa task add "${title}"`);
    await this.handedIn(task, 1);
    return task;
  }

  async reject(task: Task, comment: string): Promise<void> {
    this.tell('', `$ cpa task reject ${task.publicId} -m "${comment}"`);
    await this.operator.approvals.reject(await this.reviewOf(task), { comment });
    await this.handedIn(task, 2);
  }

  async approve(task: Task): Promise<void> {
    this.tell('', `$ cpa task approve ${task.publicId}`);
    await this.operator.approvals.approve(await this.reviewOf(task), {});
    await this.until(task, 'done', 1);
    this.tell("  Merged into the forge's main.");
  }

  private async handedIn(task: Task, attempt: number): Promise<void> {
    const result = await readResult(this.operator, await this.until(task, 'review', attempt));
    this.results.push(result);
    this.tell(
      ...describeResult(result)
        .filter(Boolean)
        .map((line) => `  ${line}`),
    );
  }

  private async reviewOf(task: Task): Promise<string> {
    const { items } = await this.operator.approvals.list({ taskId: task.id, status: 'pending' });
    if (items[0]) return items[0].id;
    throw new CodedError('demo_failed', `${task.publicId} has no review to decide.`);
  }

  /** Answers the task's newest run once the task is in `state`. */
  private async until({ id, publicId }: Task, state: TaskState, attempt: number): Promise<RunResult['run']> {
    for (
      const deadline = Date.now() + PATIENCE_MS;
      Date.now() < deadline && !this.signal.aborted;
      await sleep(POLL_MS)
    ) {
      const [run] = (await this.operator.runs.list({ taskId: id, limit: 1 })).items;
      if (!run || run.status === 'running' || run.attempt < attempt) continue;
      const now = stateOf(await this.operator.tasks.get(id));
      if (now === state) return run;
      if (run.status !== 'succeeded' || now === 'blocked') {
        throw new CodedError(
          'demo_failed',
          `${publicId} did not get through: ${describeFailure(run) || now}`,
        );
      }
    }
    throw new CodedError('demo_failed', `The demo stopped before ${publicId} reached the state ${state}.`);
  }
}
