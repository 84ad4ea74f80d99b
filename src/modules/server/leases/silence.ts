import type { RunnerReport } from '../../protocol/ext.js';
import type { Run } from '../../protocol/runs.js';
import { after } from '../clock.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { isLive } from './lease.js';
import { obstacleIn } from './runner-reports.js';

/** Three reports missed. */
const SILENT_AFTER_SECONDS = 45;

/** Its reports have stopped, though its session may have minutes left. A runner that sends none is never silent. */
export function isSilent(uow: UnitOfWork, report: RunnerReport | undefined): boolean {
  return report !== undefined && after(report.updatedAt, SILENT_AFTER_SECONDS) < uow.now;
}

/** Why the runner takes no task. */
export function obstacleOrSilence(uow: UnitOfWork, report: RunnerReport): string | null {
  return isSilent(uow, report)
    ? 'It has stopped reporting. Check that it is still running.'
    : obstacleIn(report);
}

export async function isAbandoned(uow: UnitOfWork, { sessionId }: Run): Promise<boolean> {
  return (
    !isLive(uow, await uow.sessions.get(sessionId)) || isSilent(uow, await uow.runnerReports.find(sessionId))
  );
}
