import type { RunnerReport } from '../../protocol/ext.js';
import type { Session } from '../../protocol/sessions.js';
import { isData } from '../../validation/problems.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export function liveSessions(uow: UnitOfWork): Promise<Session[]> {
  return uow.sessions.all(
    { status: 'active' },
    { narrow: (sessions) => sessions.where('expiresAt', '>', uow.now), oldestFirst: true },
  );
}

/** Why the runner takes no task, if it says so. */
export function obstacleIn({ status }: RunnerReport): string | null {
  if (status.ready !== false) return null;
  const checks = Object.values(isData(status.checks) ? status.checks : {}).filter(isData);
  const cause = checks.find(({ ready }) => !ready)?.cause;
  return typeof cause === 'string' ? cause : 'It names no cause.';
}
