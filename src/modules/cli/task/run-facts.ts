import { type Data, isData } from '../../validation/problems.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Artifact } from '../../protocol/artifacts.js';
import type { Run } from '../../protocol/runs.js';

// Any runner may have written these, so nothing here counts on a shape.

export const asData = (value: unknown): Data => (isData(value) ? value : {});

export const asText = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? `${value}` : '';

/** Whether the task's newest commit was handed in with failing checks. */
export async function checksAreRed(client: ControlPlaneClient, taskId: string): Promise<boolean> {
  const { items } = await client.artifacts.list({ taskId, type: 'commit', limit: 1 });
  return asData(items[0]?.metadata.checks).status === 'failed';
}

export function describeChecks(checks: unknown): string {
  const { status, results } = asData(checks);
  const each = (Array.isArray(results) ? results : [])
    .map(asData)
    .map((result) => `${asText(result.name)} ${asText(result.status)}`);
  if (status === 'failed') return `FAILED (${each.join(', ')})`;
  return status === 'passed' ? `passed (${each.length})` : '';
}

export function describeDiffstat(diffstat: unknown): string {
  const { files, insertions, deletions } = asData(diffstat);
  if (typeof files !== 'number') return '';
  return `${files} ${files === 1 ? 'file' : 'files'}, +${asText(insertions)} -${asText(deletions)}`;
}

/** The sum over all runs. A run's own figure comes first, since one that failed may have no report. */
export function describeCost(runs: readonly Run[], reports: readonly Artifact[]): string {
  const usages = runs.map(({ id, output }) =>
    asData(output?.usage ?? reports.find(({ runId }) => runId === id)?.metadata),
  );
  const [cost, input, output] = ['costUsd', 'inputTokens', 'outputTokens'].map((name) =>
    usages.reduce((sum, usage) => sum + (Number(usage[name]) || 0), 0),
  );
  const parts = [
    cost && `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`,
    (input || output) && `${input} tokens in, ${output} out`,
  ];
  return parts.filter(Boolean).join(', ');
}

export function describeFailure({ failureReason, output }: Run): string {
  const reason = asText(output?.reason);
  const code = failureReason ?? '';
  return code.includes(reason) ? code : [code, reason].filter(Boolean).join(': ');
}
