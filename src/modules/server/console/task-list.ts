import { type SelectQueryBuilder, sql } from 'kysely';
import type { Run } from '../../protocol/runs.js';
import { STATE_CATEGORIES, type StateFacts, stateOf } from '../../protocol/task-state.js';
import type { StatusCategory } from '../../protocol/tasks.js';
import type { Wait } from '../../protocol/team.js';
import { INTERNAL } from '../store/records.js';
import type { Schema } from '../store/schema.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { containing } from '../tasks/task-lists.js';
import { FINISHED_CATEGORIES, OPEN_CATEGORIES } from '../tasks/task-state.js';
import { explainWait } from '../tasks/waits.js';
import { spellingsOf } from './task-search.js';
import type { TaskList, TaskRow, TaskState } from './views.js';

/** In the order of the list: what needs a person comes first. */
export const STATES: readonly TaskState[] = ['review', 'blocked', 'running', 'queued', 'done', 'cancelled'];

const PAGE_SIZE = 50;
/** Each reason takes several queries. What no runner takes gathers at the head of the queue. */
const WAITS_EXPLAINED = 20;

export function shownState(task: StateFacts): TaskState {
  const state = stateOf(task);
  return state === 'verifying' ? 'running' : state;
}

/** Tasks with the same key are in the same state. An open task is out of the queue while it is claimed or verified. */
const GROUP = sql<string>`"systemStatusCategory" || ' ' || coalesce("verificationStatus", 'none')
  || case when "queueRank" is null then ' held' else '' end`;

/** Enough for a finished task, and an index has it, so the many of them are counted without reading one. */
const CATEGORY = sql.ref<string>('systemStatusCategory');

interface Group {
  readonly key: string;
  readonly state: TaskState;
  readonly count: number;
}

type Tasks = SelectQueryBuilder<Schema, 'tasks', object>;

export interface TaskSelection {
  readonly states: readonly TaskState[];
  readonly page: number;
  readonly search?: string;
  readonly repository?: string;
  /** An agent's key. */
  readonly agent?: string;
}

/** The tasks of that repository and agent that hold every word. */
async function matching(
  uow: UnitOfWork,
  { search = '', repository, agent }: TaskSelection,
): Promise<{ tasks: Tasks }> {
  const words: string[] = search.match(/\S+/g) ?? [];
  let all = uow.sql.selectFrom('tasks').select(['serial', 'record', 'internal']);
  if (repository) all = all.where('repository', '=', repository.toLowerCase());
  if (agent) all = all.where('assigneeId', '=', (await uow.agents.find({ key: agent }))?.principalId ?? '');
  return { tasks: words.reduce((tasks, word) => containing(tasks, ...spellingsOf(word)), all).clearSelect() };
}

async function groupsOf(
  tasks: Tasks,
  categories: readonly StatusCategory[],
  group = GROUP,
): Promise<Group[]> {
  const rows = await tasks
    .where('systemStatusCategory', 'in', categories)
    .select([group.as('key'), sql<number>`count(*)`.as('count')])
    .groupBy('key')
    .execute();
  return rows.map(({ key, count }) => {
    const [systemStatusCategory, status = 'none', held] = key.split(' ') as [
      StatusCategory,
      string?,
      string?,
    ];
    const state = shownState({ systemStatusCategory, verification: { status }, activeClaimId: held ?? null });
    return { key, state, count: Number(count) };
  });
}

function countByState(groups: readonly Group[]): Record<TaskState, number> {
  const counts = { review: 0, blocked: 0, running: 0, queued: 0, done: 0, cancelled: 0 };
  for (const { state, count } of groups) counts[state] += count;
  return counts;
}

/** The queue is in the order in which runners take it; the others show the latest change first. */
async function idsIn(tasks: Tasks, state: TaskState, skip: number, limit: number): Promise<string[]> {
  const inState = tasks.select('id');
  const ordered =
    state === 'queued'
      ? inState.orderBy('queueRank').orderBy('serial')
      : inState.orderBy('updatedAt', 'desc').orderBy('serial', 'desc');
  return (await ordered.limit(limit).offset(skip).execute()).map(({ id }) => id);
}

async function newestRuns(uow: UnitOfWork, taskIds: string[]): Promise<Run[]> {
  const newest = uow.sql
    .selectFrom('runs')
    .select(({ fn }) => fn.max('serial').as('serial'))
    .where('taskId', 'in', taskIds)
    .groupBy('taskId');
  return uow.runs.all({}, { narrow: (runs) => runs.where('serial', 'in', newest) });
}

async function rowsOf(uow: UnitOfWork, states: ReadonlyMap<string, TaskState>): Promise<TaskRow[]> {
  if (states.size === 0) return [];
  const ids = [...states.keys()];
  const [tasks, runs, agents] = await Promise.all([
    uow.tasks.withIds(ids),
    newestRuns(uow, ids),
    uow.agents.all({}),
  ]);
  const waits = new Map<string, Wait | undefined>();
  const moving = ids.filter((id) => states.get(id) === 'running' || states.get(id) === 'queued');
  for (const task of tasks.filter(({ id }) => moving.slice(0, WAITS_EXPLAINED).includes(id)))
    waits.set(task.id, await explainWait(uow, task));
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
      repository: task[INTERNAL].repository?.name ?? null,
      agent: agents.find(({ principalId }) => principalId === task.assigneeId)?.key ?? null,
      wait: waits.get(id)?.message ?? null,
      run: runs.find((run) => run.taskId === id) ?? null,
    };
  });
}

export async function listTasks(uow: UnitOfWork, selection: TaskSelection): Promise<TaskList> {
  const { states, page } = selection;
  const { tasks } = await matching(uow, selection);
  const groups = [
    ...(await groupsOf(tasks, OPEN_CATEGORIES)),
    ...(await groupsOf(tasks, FINISHED_CATEGORIES, CATEGORY)),
  ];
  const counts = countByState(groups);
  const shown = new Map<string, TaskState>();
  let skip = (page - 1) * PAGE_SIZE;
  for (const state of STATES.filter((each) => states.includes(each))) {
    if (skip < counts[state] && shown.size < PAGE_SIZE) {
      const keys = groups.filter((group) => group.state === state).map(({ key }) => key);
      const category = STATE_CATEGORIES[state];
      const inState = category
        ? tasks.where('systemStatusCategory', '=', category)
        : tasks.where('systemStatusCategory', 'in', OPEN_CATEGORIES).where(GROUP, 'in', keys);
      for (const id of await idsIn(inState, state, skip, PAGE_SIZE - shown.size)) shown.set(id, state);
    }
    skip = Math.max(0, skip - counts[state]);
  }
  return { items: await rowsOf(uow, shown), pageSize: PAGE_SIZE, counts };
}

export async function countNeedingPerson(uow: UnitOfWork): Promise<number> {
  const { review, blocked } = countByState(await groupsOf(uow.sql.selectFrom('tasks'), OPEN_CATEGORIES));
  return review + blocked;
}
