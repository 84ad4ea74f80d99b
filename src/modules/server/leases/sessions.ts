import type { Session } from '../../protocol/sessions.js';
import { conflict, forbidden } from '../http/api-error.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { endClaim } from './claims.js';
import { isLive } from './lease.js';

export const PROTOCOL = { name: 'control-harness', supportedVersions: ['1', '2'] };

/** Locks a live session of the caller's. */
export async function ownSession(uow: UnitOfWork, id: string): Promise<Session> {
  const session = await uow.sessions.lock(id);
  if (session.principalId !== uow.caller.id)
    throw forbidden('session_owner_mismatch', 'The session belongs to another principal.');
  if (session.status === 'closed')
    throw conflict('session_not_active', 'The session is closed. Open a new one.');
  if (!isLive(uow, session)) throw conflict('session_expired', 'The session has expired. Open a new one.');
  return session;
}

/** Ends a locked session and its claims. Its runs stay as they are. */
export async function endSession(
  uow: UnitOfWork,
  session: Session,
  status: 'closed' | 'stale',
): Promise<Session> {
  if (session.status !== 'active') return session;
  for (const { id } of await uow.claims.all({ activeFor: session.principalId, sessionId: session.id })) {
    const [claim, task] = await uow.underTask(uow.claims, id);
    if (status === 'closed') await endClaim(uow, task, claim, 'released', 'session_closed');
    else await endClaim(uow, task, claim, 'stale', 'session_expired');
  }
  await uow.sql.deleteFrom('runnerReports').where('id', '=', session.id).execute();
  uow.emit(status === 'closed' ? 'session.closed' : 'session.expired', session, { sessionId: session.id });
  return uow.sessions.update(session, { status, endedAt: uow.now });
}
