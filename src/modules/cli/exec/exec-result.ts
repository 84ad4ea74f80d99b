import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { collect } from '../../control-plane/paging.js';
import type { Artifact } from '../../protocol/artifacts.js';
import type { ForgeStanding } from '../../protocol/ext.js';
import type { Checkpoint, Run } from '../../protocol/runs.js';
import type { Task } from '../../protocol/tasks.js';
import { summaryOf } from '../../runner/run/report-text.js';
import { forgeRows } from '../task/forge-standing.js';
import { table } from '../output.js';
import {
  asData,
  asText,
  checkOutputs,
  describeChecks,
  describeCost,
  describeDiffstat,
  describeFailure,
} from '../task/run-facts.js';

export interface RunResult {
  readonly task: Task;
  readonly run: Run;
  readonly checkpoints: readonly Checkpoint[];
  /** Oldest first. */
  readonly artifacts: readonly Artifact[];
  /** With `--pull-requests`. */
  readonly forge?: ForgeStanding;
}

export async function readResult(
  client: ControlPlaneClient,
  { id, taskId }: Pick<Run, 'id' | 'taskId'>,
): Promise<RunResult> {
  const [task, run, checkpoints, artifacts] = await Promise.all([
    client.tasks.get(taskId),
    client.runs.get(id),
    client.runs.checkpoints(id),
    collect((cursor) => client.artifacts.list({ runId: id, cursor })),
  ]);
  return { task, run, checkpoints: checkpoints.items, artifacts: artifacts.reverse() };
}

export function describeResult({ task, run, checkpoints, artifacts, forge }: RunResult): string[] {
  const output = asData(run.output);
  const copy = checkpoints.findLast(({ kind }) => kind === 'execution.workspace')?.data ?? {};
  const neighbours = Object.entries(asData(copy.neighbours)).map(([name, pin]) => [
    'Pinned',
    `${name} at ${asText(pin).slice(0, 12)}`,
  ]);
  const rows = [
    ['Task', `${task.publicId}, attempt ${run.attempt}: ${verdictOf(run)}`],
    ['Cause', describeFailure(run)],
    ['Branch', copy.head ? `${asText(copy.branch)} (${copy.published ? 'published' : 'not published'})` : ''],
    ['Commit', asText(copy.head)],
    ...forgeRows(forge ? { ...forge, ci: null } : null),
    ['Changes', output.commit === null ? 'none' : describeDiffstat(output.diffstat)],
    ...neighbours,
    ['Checks', describeChecks(output.checks)],
    ['Cost', describeCost([run], [])],
    ['Next', isHandedIn(run) ? '' : `the same command with --id ${task.publicId} goes on from here`],
  ];
  const summary = summaryOf(artifacts.toReversed())?.trim();
  return [
    ...(summary ? [summary, ''] : []),
    ...table(rows.filter(([, text]) => text)),
    ...checkOutputs(output.checks),
  ];
}

const isHandedIn = ({ status, output }: Run): boolean =>
  status === 'succeeded' && !output?.pushOwed && !output?.blocked;

function verdictOf(run: Run): string {
  if (run.status !== 'succeeded' || isHandedIn(run)) return run.status;
  return run.output?.blocked ? 'committed, but it cannot be published' : 'committed, and its push is owed';
}
