import { path } from '../../control-plane/http/encoding.js';
import type { AddedUser, AuditEntry, Role, User } from '../../protocol/team.js';
import { builtInOnly, listOf } from '../built-in-only.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson, table } from '../output.js';

interface Options {
  readonly json?: boolean;
}

interface AuditOptions extends Options {
  readonly user?: string;
  readonly task?: string;
  readonly limit: number;
}

export async function addUser(
  { client }: Operator,
  name: string,
  { role, json }: Options & { role: Role },
): Promise<void> {
  const added = await client
    .ext<AddedUser>('POST', '/users', { name, role }, { retry: false })
    .catch(builtInOnly(client, 'Adding a person'));
  if (json) return printJson(added);
  const { user, apiKey, link } = added;
  print(
    `Added ${user.name} (${user.role}). Pass these on; they are shown only now.`,
    '',
    ...table([
      ['Console', link],
      ['Key', apiKey],
      ['CLI', `cpa login ${link.split('/#/')[0]}`],
    ]),
  );
}

export async function listUsers({ client }: Operator, { json }: Options): Promise<void> {
  const all = await listOf<User>(client, '/users').catch(builtInOnly(client, 'Listing people'));
  const users = all.filter(({ removedAt }) => !removedAt);
  if (json) return printJson(users);
  if (users.length === 0) return print('Nobody but the operator. Add someone with "cpa user add <name>".');
  const rows = users.map(({ name, role, createdAt }) => [name, role, createdAt.slice(0, 10)]);
  print(...table([['NAME', 'ROLE', 'ADDED'], ...rows]));
}

export async function removeUser({ client }: Operator, name: string, { json }: Options): Promise<void> {
  const user = await client
    .ext<User>('POST', path`/users/${name}:remove`)
    .catch(builtInOnly(client, 'Removing a person'));
  if (json) printJson(user);
  else print(`${user.name} is removed. Their key and sessions have ended.`);
}

export async function printSignInLink({ client }: Operator): Promise<void> {
  const { link } = await client
    .ext<{ link: string }>('POST', '/console/links')
    .catch(builtInOnly(client, 'The console'));
  print(link);
}

export async function printAudit(
  { client }: Operator,
  { user, task, limit, json }: AuditOptions,
): Promise<void> {
  const found = await listOf<AuditEntry>(client, '/audit', { user, task }, limit + 1).catch(
    builtInOnly(client, 'The audit trail'),
  );
  const entries = found.slice(0, limit);
  const rows = entries.map(({ at, actor, action, subject }) => [
    at.replace(/\.\d+Z$/, 'Z'),
    actor,
    action,
    subject,
  ]);
  if (json) printJson(entries);
  else print(table([['WHEN', 'WHO', 'WHAT', 'SUBJECT'], ...rows]).join('\n'));
  if (found.length > limit) note(`These are the newest ${limit}. Use --limit for more.`);
}
