import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { collect } from '../../control-plane/paging.js';
import type { Run } from '../../protocol/runs.js';
import type { Task } from '../../protocol/tasks.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson } from '../output.js';
import { progressLine } from '../progress.js';
import { type LogEntry, RunLog } from './run-log.js';
import { stateOf } from '../../protocol/task-state.js';

interface LogOptions {
  readonly follow?: boolean;
  readonly attempt?: number;
  readonly json?: boolean;
}

type Show = (entries: readonly LogEntry[]) => void;

const POLL_MS = 500;
/** How long following waits for a server that has gone away. */
const OUTAGE_MS = 30_000;

export async function printLogs({ client }: Operator, reference: string, options: LogOptions): Promise<void> {
  const task = await client.tasks.get(reference);
  const show: Show = (entries) => {
    for (const entry of entries) {
      if (options.json) printJson(entry, 0);
      else print(progressLine(new Date(entry.at), entry.label, entry.text));
    }
  };
  if (options.follow) return follow(client, task, show);

  const { attempt } = options;
  const maxItems = attempt ? Infinity : 1;
  const runs = await collect((cursor) => client.runs.list({ taskId: task.id, cursor }), { maxItems });
  const run = runs.find((each) => !attempt || each.attempt === attempt);
  if (run) show(await new RunLog(client, run.id).read(run));
  else if (attempt) throw new CodedError('not_found', `${task.publicId} has no attempt ${attempt}.`);
  else note(`${task.publicId} has not run yet. Add -f to wait for it.`);
}

async function follow(client: ControlPlaneClient, { id, publicId }: Task, show: Show): Promise<void> {
  const runs = new RunFollower(client, id);
  for (let answeredAt = Date.now(); ; await sleep(POLL_MS)) {
    try {
      // The task is read first: once it is at rest, the runs read after it are complete.
      const task = await client.tasks.get(id);
      const state = stateOf(task);
      // A run whose runner has died stays `running` with no claim.
      const running = (await runs.catchUp(show)) && task.activeClaimId !== null;
      answeredAt = Date.now();
      if (!running && !['queued', 'running', 'verifying'].includes(state)) {
        const more = state === 'blocked' ? ` "cpa task show ${publicId}" says why.` : '';
        return note(`${publicId} is ${state === 'review' ? 'waiting for review' : state}.${more}`);
      }
    } catch (error) {
      if (!(error instanceof ControlPlaneError && error.transient) || Date.now() - answeredAt > OUTAGE_MS)
        throw error;
    }
  }
}

/** Goes through a task's runs in order, from the one that was latest when it began. */
class RunFollower {
  private attempt: number | undefined;
  private log: RunLog | undefined;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly taskId: string,
  ) {}

  /** Answers whether a run is still going. */
  async catchUp(show: Show): Promise<boolean> {
    const { items } = await this.client.runs.list({ taskId: this.taskId, limit: 10 });
    const first = (this.attempt ??= items[0]?.attempt ?? 1);
    const unfinished: Run[] = items.filter(({ attempt }) => attempt >= first).reverse();
    for (const run of unfinished) {
      this.log ??= new RunLog(this.client, run.id);
      show(await this.log.read(run));
      if (run.status === 'running') return true;
      this.attempt = run.attempt + 1;
      this.log = undefined;
    }
    return false;
  }
}
