/**
 * The keys that a server makes for itself lie in its data folder, and their hashes in the database. Where the database
 * outlives the folder, as a pod's, each start would leave valid keys behind. So there they last only while their server
 * runs or somebody uses them. A server that returns with its folder makes them valid again. The same ends the keys
 * of the folder from which a database was restored.
 */
import { after } from '../clock.js';
import type { ApiKey } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export const RENEW_SECONDS = 30;
const LAPSE_SECONDS = 3600;
/** Nobody has used such a key, so it need not outlast its server. */
const UNUSED_LAPSE_SECONDS = 3 * RENEW_SECONDS;
const NOTE_USE_SECONDS = 60;
const SLOT_OF_A_FOLDER = `${'_'.repeat(36)}/%`;

const keysIn = (uow: UnitOfWork, slots: string): Promise<ApiKey[]> =>
  uow.apiKeys.all({}, { narrow: (keys) => keys.where('slot', 'like', slots) });

const remove = (uow: UnitOfWork, { id }: ApiKey): Promise<unknown> =>
  uow.sql.deleteFrom('apiKeys').where('id', '=', id).execute();

const isSilentFor = ({ now }: UnitOfWork, { seenAt }: ApiKey, seconds: number): boolean =>
  seenAt !== undefined && after(seenAt, seconds) < now;

export async function noteUse(uow: UnitOfWork, key: ApiKey): Promise<void> {
  if (key.seenAt && (!key.used || after(key.seenAt, NOTE_USE_SECONDS) < uow.now))
    await uow.apiKeys.update(key, { seenAt: uow.now, used: true });
}

export async function renewKeys(uow: UnitOfWork, installation: string): Promise<void> {
  for (const { id } of await keysIn(uow, `${installation}/%`))
    await uow.apiKeys.update(await uow.apiKeys.lock(id), { seenAt: uow.now });
}

/** A key that has been used stays for now, since runners may hold it while its server restarts. */
export async function withdrawUnusedKeys(uow: UnitOfWork, installation: string): Promise<void> {
  for (const key of await keysIn(uow, `${installation}/%`)) if (!key.used) await remove(uow, key);
}

/** Those of servers that were killed before anybody used them. */
export async function removeAbandonedKeys(uow: UnitOfWork): Promise<void> {
  for (const key of await keysIn(uow, SLOT_OF_A_FOLDER))
    if (!key.used && isSilentFor(uow, key, UNUSED_LAPSE_SECONDS)) await remove(uow, key);
}

/** The hour of a key from an earlier version, or from SQLite, starts when it is first found here. It may be in use. */
export async function removeLapsedKeys(uow: UnitOfWork, installation: string): Promise<void> {
  for (const key of await keysIn(uow, SLOT_OF_A_FOLDER)) {
    if (key.slot?.startsWith(`${installation}/`)) continue;
    if (!key.seenAt) await uow.apiKeys.update(key, { seenAt: uow.now, used: true });
    else if (isSilentFor(uow, key, key.used ? LAPSE_SECONDS : UNUSED_LAPSE_SECONDS)) await remove(uow, key);
  }
}
