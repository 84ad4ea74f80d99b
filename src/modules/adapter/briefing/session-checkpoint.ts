import { createHash } from 'node:crypto';
import type { ContextCheckpoint } from '../../protocol/context.js';
import type { Adapter } from '../api/adapter.js';
import { SESSION_ID } from '../trace/turn-record.js';
import { cleanUsage } from '../trace/usage.js';
import type { AgentSession } from './briefing.js';

export function sessionKind({ name }: Adapter): string {
  return `${name}.session`;
}

/** A session resumed from another folder works in the old one, or hangs, so each is tied to its own. */
export function placeOf(directory: string): string {
  return createHash('sha256').update(directory).digest('hex').slice(0, 12);
}

/** The session of the task's last turn with this adapter, from the checkpoints of all its runs. */
export function lastSession(
  adapter: Adapter,
  checkpoints: readonly ContextCheckpoint[],
): AgentSession | null {
  const { sessionKey = '' } = adapter;
  const newestFirst = checkpoints
    .filter(({ kind, data }) => kind === sessionKind(adapter) && data[sessionKey])
    .sort((a, b) => b.runAttempt - a.runAttempt || b.seq - a.seq)
    .map(({ data }) => data);
  const { [sessionKey]: id, place } = newestFirst[0] ?? {};
  if (typeof id !== 'string' || !SESSION_ID.test(id)) return null;
  const totals = cleanUsage(newestFirst.find((data) => data[sessionKey] === id && data.totals)?.totals);
  return { id, totals, ...(typeof place === 'string' && { place }) };
}
