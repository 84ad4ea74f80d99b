import type { Claim } from '../../protocol/claims.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Run, RunStatus } from '../../protocol/runs.js';
import { demandHolder } from '../access/permissions.js';
import { countSpend } from '../budget/day-spend.js';
import { conflict } from '../http/api-error.js';
import { fencedClaim } from '../leases/claims.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export interface ActiveRun {
  readonly run: Run;
  readonly task: StoredTask;
}

/** Locks the task of a run that has not ended. */
export async function activeRun(uow: UnitOfWork, id: string): Promise<ActiveRun> {
  const [run, task] = await uow.underTask(uow.runs, id);
  if (run.status !== 'running')
    throw conflict('run_not_active', `The run has ended: ${run.status}.`, { status: run.status });
  return { run, task };
}

/** The same for a run of the caller's, whatever has become of its claim. */
export async function ownRun(uow: UnitOfWork, id: string): Promise<ActiveRun> {
  const active = await activeRun(uow, id);
  demandHolder(uow.caller, active.run.principalId, 'run_holder_mismatch');
  return active;
}

/** The same for a run whose claim still holds the task. */
export async function fencedRun(uow: UnitOfWork, id: string): Promise<ActiveRun & { claim: Claim }> {
  const { run, task } = await ownRun(uow, id);
  return { run, task, claim: await fencedClaim(uow, task, run) };
}

/** Puts what a run has spent into its output. That is a fact even when the run has ended or has lost its claim. */
export async function recordUsage(uow: UnitOfWork, id: string, usage: JsonObject): Promise<ActiveRun> {
  const [run, task] = await uow.underTask(uow.runs, id);
  demandHolder(uow.caller, run.principalId, 'run_holder_mismatch');
  const output = { ...run.output, usage };
  await countSpend(uow, run.output, output);
  return { run: await uow.runs.update(run, { output }), task };
}

export function reviseRun(uow: UnitOfWork, run: Run, changes: Partial<Run> = {}): Promise<Run> {
  return uow.runs.update(run, { ...changes, version: run.version + 1, updatedAt: uow.now });
}

export async function endRun(
  uow: UnitOfWork,
  { run, task }: ActiveRun,
  status: Exclude<RunStatus, 'running'>,
  changes: Partial<Run>,
): Promise<Run> {
  uow.emitFor(task, `run.${status}`, run, {
    sessionId: run.sessionId,
    reason: changes.failureReason ?? null,
  });
  // What the run has spent stays, whoever ends it and with whatever output.
  const output = run.output ? { ...run.output, ...changes.output } : (changes.output ?? null);
  await countSpend(uow, run.output, output);
  return reviseRun(uow, run, { ...changes, output, status, finishedAt: uow.now });
}
