/**
 * The keys that a server makes for itself lie in its data folder, and their hashes in the database. Where the database
 * outlives the folder, as a pod's, each start would leave valid keys behind. So there they last only while their server
 * runs or somebody uses them. A server that returns with its folder makes them valid again.
 */
import { after } from '../clock.js';
import type { ApiKey } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const LAPSE_SECONDS = 3600;
const NOTE_USE_SECONDS = 60;
const SLOT_OF_A_FOLDER = `${'_'.repeat(36)}/%`;

const keysIn = (uow: UnitOfWork, slots: string): Promise<ApiKey[]> =>
  uow.apiKeys.all({}, { narrow: (keys) => keys.where('slot', 'like', slots) });

const remove = (uow: UnitOfWork, { id }: ApiKey): Promise<unknown> =>
  uow.sql.deleteFrom('apiKeys').where('id', '=', id).execute();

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

/** The hour of a key from an earlier version starts when it is first found here. */
export async function removeLapsedKeys(uow: UnitOfWork): Promise<void> {
  for (const key of await keysIn(uow, SLOT_OF_A_FOLDER)) {
    if (!key.seenAt) await uow.apiKeys.update(key, { seenAt: uow.now });
    else if (after(key.seenAt, LAPSE_SECONDS) < uow.now) await remove(uow, key);
  }
}
