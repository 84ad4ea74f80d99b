import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import type { JsonObject } from '../../protocol/common.js';
import type { Schedule } from '../../protocol/team.js';
import { Name, Nested, Optional, Pattern, Text } from '../../validation/fields.js';
import { ApiError, conflict, unprocessable } from '../http/api-error.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { NewNamedTask } from '../tasks/task-bodies.js';
import { TaskEditor } from '../tasks/task-editor.js';
import { isFinished } from '../tasks/task-state.js';
import { checkedZone, nextTime } from './cron-times.js';

export class NewSchedule {
  @Pattern(/^\w[\w.-]{0,63}$/, 'up to 64 letters, digits, dots, dashes or underscores') name!: string;
  @Name(200) cron!: string;
  @Optional() @Text(100, 1) timeZone?: string;
  @Nested(NewNamedTask) task!: NewNamedTask;
}

/** Answers a function that undoes whatever the transaction does from here on. */
async function savepoint(uow: UnitOfWork): Promise<() => Promise<void>> {
  const emitted = uow.events.length;
  await sql`savepoint before_task`.execute(uow.sql);
  return async () => {
    await sql`rollback to savepoint before_task`.execute(uow.sql);
    uow.events.length = emitted;
  };
}

/** Keeps schedules, and adds their tasks. */
@Injectable()
export class SchedulesService {
  constructor(private readonly editor: TaskEditor) {}

  async add(uow: UnitOfWork, body: NewSchedule): Promise<Schedule> {
    const { name, task } = body;
    const cron = body.cron.trim().replace(/\s+/g, ' ');
    const timeZone = checkedZone(body.timeZone ?? 'UTC');
    const nextAt = nextTime(cron, timeZone, uow.now);
    if (task.publicId ?? task.startDate)
      throw unprocessable('validation_error', "A schedule's task can have no publicId or startDate.");
    await uow.acquireLock('catalog');
    if (await uow.schedules.find({ name }))
      throw conflict('name_taken', `There is a schedule ${name} already.`);
    // A trial, so that a task that would be refused is refused now and not at night.
    const undo = await savepoint(uow);
    const { customFields } = await this.editor.create(uow, task);
    await undo();
    const schedule = await uow.schedules.insert({
      id: randomUUID(),
      name,
      cron,
      timeZone,
      task: { ...task, customFields },
      nextAt,
      lastTask: null,
      last: null,
      createdBy: uow.caller.id,
      createdAt: uow.now,
    });
    uow.emit('schedule.added', schedule, { name, cron, timeZone });
    return schedule;
  }

  async remove(uow: UnitOfWork, name: string): Promise<Schedule> {
    const schedule = await uow.schedules.lock({ name });
    await uow.sql.deleteFrom('schedules').where('id', '=', schedule.id).execute();
    uow.emit('schedule.removed', schedule, { name });
    return schedule;
  }

  /**
   * It is judged again under its lock, so one of any number of servers fires it. The next time is counted from now,
   * so all the times that were missed make one task.
   */
  async fire(uow: UnitOfWork, id: string): Promise<void> {
    const schedule = await uow.schedules.lock(id);
    if (schedule.nextAt > uow.now) return;
    const nextAt = nextTime(schedule.cron, schedule.timeZone, uow.now);
    await uow.schedules.update(schedule, { nextAt, ...(await this.outcomeOf(uow, schedule)) });
  }

  private async outcomeOf(uow: UnitOfWork, schedule: Schedule): Promise<Partial<Schedule>> {
    const { name, lastTask } = schedule;
    const at = uow.now;
    const previous = lastTask ? await uow.tasks.find({ publicId: lastTask }) : undefined;
    if (previous && !isFinished(previous))
      return { last: { at, outcome: 'skipped', cause: `${lastTask} was still open.` } };
    const undo = await savepoint(uow);
    try {
      const { publicId } = await this.addTask(uow, schedule);
      return { lastTask: publicId, last: { at, outcome: 'added', cause: null } };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      await undo();
      if (schedule.last?.cause !== error.message)
        uow.emit('schedule.failed', schedule, { name, cause: error.message });
      return { last: { at, outcome: 'failed', cause: error.message } };
    }
  }

  private addTask(uow: UnitOfWork, { name, task }: Schedule): Promise<StoredTask> {
    const origin: JsonObject = { ...(task.origin as JsonObject | undefined), schedule: name };
    return this.editor.create(uow, { ...(task as unknown as NewNamedTask), origin });
  }
}
