import { randomUUID } from 'node:crypto';
import type { Role, User } from '../../protocol/team.js';
import { hashOf, newKey, registerKey } from '../access/keys.js';
import { LOCAL_PRINCIPALS, SERVICE } from '../access/principals.js';
import { issueToken } from '../access/sign-in-tokens.js';
import { conflict, notFound } from '../http/api-error.js';
import { endSession } from '../leases/sessions.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const BUILT_IN_NAMES = [SERVICE, ...Object.values(LOCAL_PRINCIPALS)].map(({ displayName }) =>
  displayName.toLowerCase(),
);

const tidied = (name: string): string => name.normalize().trim().replace(/\s+/g, ' ');

export async function addUser(
  uow: UnitOfWork,
  givenName: string,
  role: Role,
): Promise<{ user: User; apiKey: string; ticket: string }> {
  const name = tidied(givenName);
  const activeName = name.toLowerCase();
  await uow.acquireLock('catalog');
  if (BUILT_IN_NAMES.includes(activeName) || (await uow.users.find({ activeName })))
    throw conflict('name_taken', `The name ${name} is taken. Choose another, or remove that person first.`);
  const user = await uow.users.insert({ id: randomUUID(), name, role, createdAt: uow.now, removedAt: null });
  const apiKey = newKey();
  await registerKey(uow, apiKey, user.id, null);
  uow.emit('user.added', user, { name, role });
  return { user, apiKey, ticket: await issueToken(uow, 'ticket', hashOf(apiKey)) };
}

/** By id, or by the name that someone has now or had last. */
export async function userNamed(uow: UnitOfWork, reference: string): Promise<User> {
  const name = tidied(reference).toLowerCase();
  const user =
    (await uow.users.find({ activeName: name })) ??
    (await uow.users.all({})).find((each) => each.id === name || each.name.toLowerCase() === name);
  if (!user) throw notFound('person', reference);
  return user;
}

/** Revokes the person's key with every link and session. */
export async function removeUser(uow: UnitOfWork, reference: string): Promise<User> {
  await uow.acquireLock('catalog');
  const user = await userNamed(uow, reference);
  if (user.removedAt) return user;
  await uow.sql.deleteFrom('apiKeys').where('principalId', '=', user.id).execute();
  for (const { id } of await uow.sessions.all({ activeFor: user.id }))
    await endSession(uow, await uow.sessions.lock(id), 'closed');
  uow.emit('user.removed', user, { name: user.name });
  return uow.users.update(user, { removedAt: uow.now });
}
