import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Task } from '../../protocol/tasks.js';
import type { User } from '../../protocol/team.js';
import { listOf } from '../built-in-only.js';

/** Adds a column before the last, if people have added any of the tasks. The first row is the heading. */
export async function withAuthors(
  client: ControlPlaneClient,
  tasks: readonly Task[],
  rows: string[][],
): Promise<string[][]> {
  // Another server has no such list, and an agent may not read it.
  const users = await listOf<User>(client, '/users').catch(() => []);
  const names = new Map(users.map(({ id, name }) => [id, name]));
  const authors = tasks.map(({ createdBy }) => names.get(createdBy) ?? '');
  if (!authors.some(Boolean)) return rows;
  const column = ['BY', ...authors];
  return rows.map((row, place) => [...row.slice(0, -1), column[place] ?? '', ...row.slice(-1)]);
}
