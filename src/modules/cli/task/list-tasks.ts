import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { pages } from '../../control-plane/paging.js';
import type { StatusCategory, Task, TaskQuery } from '../../protocol/tasks.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson, table } from '../output.js';
import { duration, oneLine } from '../progress.js';
import { withAuthors } from './authors.js';
import { isOf, principalOf, withRouting } from './routing.js';
import { checksStatus } from './run-facts.js';
import { STATE_CATEGORIES, stateOf, type TaskState } from '../../protocol/task-state.js';

interface ListOptions {
  readonly state?: TaskState;
  readonly search?: string;
  readonly repo?: string;
  readonly agent?: string;
  readonly limit: number;
  readonly all?: boolean;
  readonly json?: boolean;
}

const PAGE = 200;
const LOOKUPS_AT_ONCE = 16;
const TITLE_WIDTH = 100;

export async function listTasks({ client }: Operator, options: ListOptions): Promise<void> {
  const limit = options.all ? Infinity : options.limit;
  const found = await findTasks(client, options, limit + 1);
  const tasks = found.slice(0, limit);
  if (options.json) printJson(tasks);
  else if (tasks.length === 0)
    print(
      options.state || options.search || options.repo || options.agent
        ? 'No such tasks.'
        : 'No tasks. Add one with "cpa task add <title>".',
    );
  else {
    const rows = [['TASK', 'STATE', 'PRIORITY', 'UPDATED', 'TITLE'], ...(await rowsOf(client, tasks))];
    print(table(await withAuthors(client, tasks, await withRouting(client, tasks, rows))).join('\n'));
  }
  if (found.length > limit) note(`These are the newest ${limit}. Use --limit or --all for more.`);
}

/** A server filters by category and not by state, so asking for the open ones spares reading the whole history. */
async function findTasks(client: ControlPlaneClient, options: ListOptions, wanted: number): Promise<Task[]> {
  const { state, agent } = options;
  const assigneeId = agent && (await principalOf(client, agent));
  const decided = state && STATE_CATEGORIES[state];
  const categories: readonly (StatusCategory | undefined)[] =
    !state || decided ? [decided] : ['active', 'backlog'];
  const found = await Promise.all(
    categories.map((category) =>
      findIn(client, { systemStatusCategory: category, assigneeId }, options, wanted),
    ),
  );
  return found.flat().sort((one, other) => Date.parse(other.createdAt) - Date.parse(one.createdAt));
}

async function findIn(
  client: ControlPlaneClient,
  filter: TaskQuery,
  { state, search, repo }: ListOptions,
  wanted: number,
): Promise<Task[]> {
  const query = { ...filter, q: search, limit: state || repo ? PAGE : Math.min(wanted, PAGE) };
  const found: Task[] = [];
  for await (const page of pages((cursor) => client.tasks.list({ ...query, cursor }))) {
    found.push(...page.filter((task) => (!state || stateOf(task) === state) && (!repo || isOf(task, repo))));
    if (found.length >= wanted) break;
  }
  return found;
}

async function rowsOf(client: ControlPlaneClient, tasks: readonly Task[]): Promise<string[][]> {
  const red = await redTasks(
    client,
    tasks.filter((task) => stateOf(task) === 'review'),
  );
  return tasks.map((task) => [
    task.publicId,
    red.has(task.id) ? 'review, checks FAILED' : stateOf(task),
    task.priority,
    `${duration(Date.now() - Date.parse(task.updatedAt))} ago`,
    oneLine(task.title, TITLE_WIDTH),
  ]);
}

async function redTasks(client: ControlPlaneClient, tasks: readonly Task[]): Promise<Set<string>> {
  const red = new Set<string>();
  const queue = tasks.values();
  const lookUp = async (): Promise<void> => {
    for (const { id } of queue) if ((await checksStatus(client, id)) === 'failed') red.add(id);
  };
  await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, lookUp));
  return red;
}
