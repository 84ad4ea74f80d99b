import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { MODEL_FIELD } from '../../protocol/routing.js';
import { stateOf } from '../../protocol/task-state.js';
import { after } from '../clock.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { waitsOf } from '../tasks/claim-refusals.js';
import { explainWait } from '../tasks/waits.js';
import type { TaskWaits } from './views.js';

/** As many as the console names for one reason. */
const OF_A_KIND = 5;
const BATCH = 500;
/** A survey of more than a batch stands a second for each so many tasks. */
const TASKS_A_SECOND = 500;
const LONGEST_SECONDS = 60;

/** Tasks that have never run, and agree in all that decides who takes them, wait for the same thing. */
function kindOf({ id, claimEpoch, typeId, assigneeId, workspaceId, ...task }: StoredTask): string {
  const { repository, reservedFor } = task[INTERNAL];
  const route = [typeId, assigneeId, workspaceId, repository, reservedFor, task.customFields[MODEL_FIELD]];
  return claimEpoch > 0 ? id : JSON.stringify(route);
}

/** Oldest first, and in batches, since SQLite holds up every other request while it reads. */
async function* movingTasks(uow: UnitOfWork): AsyncGenerator<StoredTask[]> {
  const open = await uow.sql
    .selectFrom('tasks')
    .select('serial')
    .where('systemStatusCategory', 'in', ['backlog', 'active'])
    .orderBy('serial')
    .execute();
  for (let start = 0; start < open.length; start += BATCH) {
    if (start > 0) await yieldToOthers();
    const serials = open.slice(start, start + BATCH).map(({ serial }) => serial);
    const tasks = await uow.tasks.all(
      {},
      { narrow: (all) => all.where('serial', 'in', serials), oldestFirst: true },
    );
    yield tasks.filter((task) => ['queued', 'running', 'verifying'].includes(stateOf(task)));
  }
}

/** Each reason takes several queries, so a few tasks stand for their kind. */
async function listWaits(uow: UnitOfWork): Promise<TaskWaits> {
  const counts = new Map<string, number>();
  const items: TaskWaits['items'] = [];
  let moving = 0;
  for await (const tasks of movingTasks(uow)) {
    moving += tasks.length;
    const refusals = await waitsOf(uow, tasks);
    for (const [at, task] of tasks.entries()) {
      const refusal = stateOf(task) === 'queued' ? refusals[at] : undefined;
      const kind = refusal?.code ?? kindOf(task);
      const count = counts.get(kind) ?? 0;
      counts.set(kind, count + 1);
      const wait = count < OF_A_KIND && (refusal ?? (await explainWait(uow, task)));
      if (wait) items.push({ publicId: task.publicId, code: wait.code, message: wait.message });
    }
  }
  return { moving, items };
}

/** Finds every reason for which a running or queued task waits. Each tab asks every few seconds, so all share a survey of a long queue. */
@Injectable()
export class Stalls {
  private readonly surveying = new SingleFlight<TaskWaits>();
  private last: { readonly waits: TaskWaits; readonly until: string } | null = null;

  async list(uow: UnitOfWork): Promise<TaskWaits> {
    if (!this.last) return this.survey(uow);
    return uow.now < this.last.until ? this.last.waits : this.surveying.run(() => this.survey(uow));
  }

  private async survey(uow: UnitOfWork): Promise<TaskWaits> {
    const waits = await listWaits(uow);
    const seconds = Math.min(waits.moving / TASKS_A_SECOND, LONGEST_SECONDS);
    this.last = waits.moving > BATCH ? { waits, until: after(uow.now, seconds) } : null;
    return waits;
  }
}
