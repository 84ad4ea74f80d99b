import { createHash, randomBytes } from 'node:crypto';
import type { UnitOfWork } from '../store/unit-of-work.js';

export function newKey(): string {
  return `cp_${randomBytes(6).toString('hex')}_${randomBytes(24).toString('hex')}`;
}

/** Keys are long and random, so a fast hash protects them as well as a slow one. */
export function hashOf(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}

/** Makes `key` valid, and answers whether it is new. Whatever key was in `slot` before stops working. */
export async function registerKey(
  uow: UnitOfWork,
  key: string,
  principalId: string,
  slot: string | null,
): Promise<boolean> {
  const id = hashOf(key);
  const known = await uow.apiKeys.find(id);
  if (known?.slot === slot && known.principalId === principalId) return false;
  await uow.sql
    .deleteFrom('apiKeys')
    .where((eb) => eb('id', '=', id).or('slot', '=', slot))
    .execute();
  await uow.apiKeys.insert({ id, principalId, slot, createdAt: uow.now });
  return true;
}

/** Revokes the keys that were issued to the principal. One in the data folder is replaced by deleting its file. */
export async function revokeKeys(uow: UnitOfWork, principalId: string): Promise<void> {
  await uow.sql
    .deleteFrom('apiKeys')
    .where('principalId', '=', principalId)
    .where('slot', 'is', null)
    .execute();
}
