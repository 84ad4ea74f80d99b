import type { RunnerReport } from '../../protocol/ext.js';
import { isData } from '../../validation/problems.js';
import { isSilent, obstacleOrSilence } from '../leases/silence.js';
import { liveSessions } from '../repositories/offers.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { Overview, RunnerView } from './views.js';

export function stepOf(report: RunnerReport | undefined, runId: string): string | null {
  const runs: unknown[] = Array.isArray(report?.status.runs) ? report.status.runs : [];
  const step = runs.filter(isData).find((run) => run.runId === runId)?.step;
  return typeof step === 'string' ? step : null;
}

export async function surveyRunners(uow: UnitOfWork): Promise<Pick<Overview, 'runners' | 'obstacle'>> {
  const sessions = await liveSessions(uow);
  const reports = await uow.runnerReports.withIds(sessions.map(({ id }) => id));
  const obstacles = reports.flatMap((report) => obstacleOrSilence(uow, report) ?? []);
  return {
    runners: sessions.length,
    obstacle: (obstacles.length === sessions.length && obstacles[0]) || null,
  };
}

/** Runners go by their machine's name, and a machine may have several. */
function withDistinctNames(runners: RunnerView[]): RunnerView[] {
  return runners.map((runner) => {
    if (runners.every((other) => other === runner || other.name !== runner.name)) return runner;
    const { agent, pid } = runner.status ?? {};
    const process = typeof pid === 'number' ? `process ${pid}` : `session ${runner.sessionId.slice(-6)}`;
    return {
      ...runner,
      name: [runner.name, typeof agent === 'string' && agent, process].filter(Boolean).join(' · '),
    };
  });
}

export async function listRunners(uow: UnitOfWork): Promise<RunnerView[]> {
  const sessions = await liveSessions(uow);
  const reports = await uow.runnerReports.withIds(sessions.map(({ id }) => id));
  const runs = await uow.runs.all({ status: 'running' }, { oldestFirst: true });
  const tasks = new Map(
    (await uow.tasks.withIds(runs.map(({ taskId }) => taskId))).map((task) => [task.id, task]),
  );

  const runners = sessions.map((session): RunnerView => {
    const report = reports.find(({ id }) => id === session.id);
    const name = report?.status.name;
    return {
      sessionId: session.id,
      name: typeof name === 'string' && name ? name : session.clientName,
      version: session.clientVersion,
      startedAt: session.startedAt,
      seenAt: report && report.updatedAt > session.heartbeatAt ? report.updatedAt : session.heartbeatAt,
      silent: isSilent(uow, report),
      status: report?.status ?? null,
      runs: runs
        .filter(({ sessionId }) => sessionId === session.id)
        .map(({ id, taskId, startedAt }) => {
          const { publicId = '', title = '' } = tasks.get(taskId) ?? {};
          return { runId: id, publicId, title, startedAt, step: stepOf(report, id) };
        }),
    };
  });
  return withDistinctNames(runners);
}
