import type { RunnerReport } from '../../protocol/ext.js';
import type { Session } from '../../protocol/sessions.js';
import { isData } from '../../validation/problems.js';
import { after } from '../clock.js';
import { obstacleIn } from '../leases/runner-reports.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { Overview, RunnerView } from './views.js';

/** Three reports missed. */
const SILENT_AFTER_SECONDS = 45;

function liveSessions(uow: UnitOfWork): Promise<Session[]> {
  return uow.sessions.all(
    { status: 'active' },
    { narrow: (sessions) => sessions.where('expiresAt', '>', uow.now), oldestFirst: true },
  );
}

export function stepOf(report: RunnerReport | undefined, runId: string): string | null {
  const runs: unknown[] = Array.isArray(report?.status.runs) ? report.status.runs : [];
  const step = runs.filter(isData).find((run) => run.runId === runId)?.step;
  return typeof step === 'string' ? step : null;
}

export async function surveyRunners(uow: UnitOfWork): Promise<Pick<Overview, 'runners' | 'obstacle'>> {
  const sessions = await liveSessions(uow);
  const reports = await uow.runnerReports.withIds(sessions.map(({ id }) => id));
  const obstacles = reports.flatMap((report) => obstacleIn(report) ?? []);
  return {
    runners: sessions.length,
    obstacle: (obstacles.length === sessions.length && obstacles[0]) || null,
  };
}

export async function listRunners(uow: UnitOfWork): Promise<RunnerView[]> {
  const sessions = await liveSessions(uow);
  const reports = await uow.runnerReports.withIds(sessions.map(({ id }) => id));
  const runs = await uow.runs.all({ status: 'running' }, { oldestFirst: true });
  const tasks = new Map(
    (await uow.tasks.withIds(runs.map(({ taskId }) => taskId))).map((task) => [task.id, task]),
  );

  return sessions.map((session) => {
    const report = reports.find(({ id }) => id === session.id);
    const name = report?.status.name;
    return {
      sessionId: session.id,
      name: typeof name === 'string' && name ? name : session.clientName,
      version: session.clientVersion,
      startedAt: session.startedAt,
      seenAt: report && report.updatedAt > session.heartbeatAt ? report.updatedAt : session.heartbeatAt,
      silent: report !== undefined && after(report.updatedAt, SILENT_AFTER_SECONDS) < uow.now,
      status: report?.status ?? null,
      runs: runs
        .filter(({ sessionId }) => sessionId === session.id)
        .map(({ id, taskId, startedAt }) => {
          const { publicId = '', title = '' } = tasks.get(taskId) ?? {};
          return { runId: id, publicId, title, startedAt, step: stepOf(report, id) };
        }),
    };
  });
}
