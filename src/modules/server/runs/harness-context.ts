import type { HarnessContext, RunSummary, SessionSummary } from '../../protocol/identity.js';
import type { Run } from '../../protocol/runs.js';
import type { Session } from '../../protocol/sessions.js';
import { TENANT } from '../access/principals.js';
import { eventCursor, newestSequence } from '../events/event-log.js';
import { notFound } from '../http/api-error.js';
import { pick } from '../http/json.js';
import { isLive } from '../leases/lease.js';
import { PROTOCOL } from '../leases/sessions.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const RECENT = { limit: 50 };

const sessionSummary = (session: Session): SessionSummary =>
  pick(
    session,
    'id',
    'status',
    'clientName',
    'clientVersion',
    'harnessType',
    'harnessVersion',
    'controlLevel',
    'protocolVersion',
    'harnessCapabilities',
    'startedAt',
    'expiresAt',
  );

const runSummary = (run: Run): RunSummary =>
  pick(
    run,
    'id',
    'taskId',
    'claimId',
    'sessionId',
    'status',
    'attempt',
    'fencingToken',
    'startedAt',
    'finishedAt',
    'cancelRequestedAt',
  );

/** What the caller has in hand. `limit` cuts each list, which is right for a prompt and wrong for recovery. */
export async function harnessContext(
  uow: UnitOfWork,
  { sessionId, limit }: { sessionId?: string; limit?: number },
): Promise<HarnessContext> {
  const { caller } = uow;
  const principalId = caller.id;
  const cursor = eventCursor(await newestSequence(uow));
  // Sessions are read last: a run whose session is missing from the list gets treated as an orphan.
  const running = await uow.runs.all({ status: 'running', principalId }, { limit });
  const claims = (await uow.claims.all({ activeFor: principalId }, { limit })).filter((claim) =>
    isLive(uow, claim),
  );
  const sessions = (await uow.sessions.all({ activeFor: principalId }, { limit })).filter((session) =>
    isLive(uow, session),
  );
  const tasks = new Map(
    (await uow.tasks.withIds(claims.map(({ taskId }) => taskId))).map((task) => [task.id, task]),
  );
  const named = sessionId ? await uow.sessions.get(sessionId) : undefined;
  if (named && named.principalId !== principalId) throw notFound('session', named.id);
  return {
    protocol: PROTOCOL,
    tenant: TENANT,
    principal: pick(caller, 'id', 'kind', 'displayName', 'status'),
    session: named ? sessionSummary(named) : null,
    activeSessions: sessions.map(sessionSummary),
    activeClaims: claims.flatMap((claim) => {
      const task = tasks.get(claim.taskId);
      if (!task) return [];
      const facts = { taskPublicId: task.publicId, taskTitle: task.title, taskStatus: task.status };
      return { ...pick(claim, 'id', 'taskId', 'sessionId', 'fencingToken', 'expiresAt'), ...facts };
    }),
    activeRuns: running.map(runSummary),
    suspendedRuns: (await uow.runs.all({ status: 'suspended', principalId }, RECENT)).map(runSummary),
    roles: [],
    capabilities: [],
    skills: [],
    pendingApprovals: caller.kind === 'human' ? await uow.approvals.all({ status: 'pending' }, RECENT) : [],
    // Whoever holds a session may report its status under /api/ext/runners.
    permissions: [...caller.permissions, 'runners.report'],
    eventCursor: cursor,
  };
}
