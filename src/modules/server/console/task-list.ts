import { type SelectQueryBuilder, sql } from 'kysely';
import type { Run } from '../../protocol/runs.js';
import type { Schema } from '../store/schema.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { containing } from '../tasks/task-lists.js';
import type { TaskList, TaskRow, TaskState } from './views.js';

/** In the order of the list: what needs a person comes first. */
export const STATES: readonly TaskState[] = ['review', 'blocked', 'running', 'queued', 'done', 'cancelled'];

const PAGE_SIZE = 50;

/** An open task that is not in the queue is claimed or being verified. */
const STATE = sql<TaskState>`case
  when "systemStatusCategory" = 'terminal_success' then 'done'
  when "systemStatusCategory" = 'terminal_cancelled' then 'cancelled'
  when "id" in (select "taskId" from "approvals" where "status" = 'pending') then 'review'
  when "systemStatusCategory" = 'blocked' then 'blocked'
  when "queueRank" is null then 'running'
  else 'queued' end`;

type Tasks = SelectQueryBuilder<Schema, 'tasks', object>;

export interface TaskSelection {
  readonly states: readonly TaskState[];
  readonly page: number;
  readonly search?: string;
}

/** The tasks that hold every word. */
function matching(work: UnitOfWork, search = ''): Tasks {
  const words: string[] = search.match(/\S+/g) ?? [];
  const all = work.sql.selectFrom('tasks').select(['serial', 'record', 'internal']);
  return words.reduce((tasks, word) => containing(tasks, word), all).clearSelect();
}

async function countByState(tasks: Tasks): Promise<Record<TaskState, number>> {
  const rows = await tasks
    .select([STATE.as('state'), sql<number>`count(*)`.as('count')])
    .groupBy('state')
    .execute();
  const countOf = (state: TaskState): number => Number(rows.find((row) => row.state === state)?.count ?? 0);
  return Object.fromEntries(STATES.map((state) => [state, countOf(state)])) as Record<TaskState, number>;
}

/** The queue is in the order in which runners take it; the others show the latest change first. */
async function idsIn(tasks: Tasks, state: TaskState, skip: number, limit: number): Promise<string[]> {
  const inState = tasks.select('id').where(STATE, '=', state);
  const ordered =
    state === 'queued'
      ? inState.orderBy('queueRank').orderBy('serial')
      : inState.orderBy('updatedAt', 'desc').orderBy('serial', 'desc');
  return (await ordered.limit(limit).offset(skip).execute()).map(({ id }) => id);
}

async function newestRuns(work: UnitOfWork, taskIds: string[]): Promise<Run[]> {
  const newest = work.sql
    .selectFrom('runs')
    .select(({ fn }) => fn.max('serial').as('serial'))
    .where('taskId', 'in', taskIds)
    .groupBy('taskId');
  return work.runs.all({}, { narrow: (runs) => runs.where('serial', 'in', newest) });
}

async function rowsOf(work: UnitOfWork, states: ReadonlyMap<string, TaskState>): Promise<TaskRow[]> {
  if (states.size === 0) return [];
  const ids = [...states.keys()];
  const [tasks, runs] = await Promise.all([work.tasks.withIds(ids), newestRuns(work, ids)]);
  return [...states].flatMap(([id, state]) => {
    const task = tasks.find((each) => each.id === id);
    if (!task) return [];
    const { publicId, title, priority, updatedAt } = task;
    return {
      publicId,
      title,
      priority,
      updatedAt,
      state,
      run: runs.find((run) => run.taskId === id) ?? null,
    };
  });
}

export async function listTasks(
  work: UnitOfWork,
  { states, page, search }: TaskSelection,
): Promise<TaskList> {
  const tasks = matching(work, search);
  const counts = await countByState(tasks);
  const shown = new Map<string, TaskState>();
  let skip = (page - 1) * PAGE_SIZE;
  for (const state of STATES.filter((each) => states.includes(each))) {
    if (skip < counts[state] && shown.size < PAGE_SIZE) {
      for (const id of await idsIn(tasks, state, skip, PAGE_SIZE - shown.size)) shown.set(id, state);
    }
    skip = Math.max(0, skip - counts[state]);
  }
  return { items: await rowsOf(work, shown), pageSize: PAGE_SIZE, counts };
}

export async function stateOf(work: UnitOfWork, taskId: string): Promise<TaskState> {
  const query = work.sql.selectFrom('tasks').select(STATE.as('state')).where('id', '=', taskId);
  return (await query.executeTakeFirstOrThrow()).state;
}

export async function countNeedingPerson(work: UnitOfWork): Promise<number> {
  const open = work.sql
    .selectFrom('tasks')
    .where('systemStatusCategory', 'in', ['backlog', 'active', 'blocked']);
  const { review, blocked } = await countByState(open);
  return review + blocked;
}
