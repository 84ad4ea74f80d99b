import { plural } from '../../logging/plain-text.js';
import { type Data, isData } from '../../validation/problems.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Artifact } from '../../protocol/artifacts.js';
import { dollars, spendOf } from '../../protocol/budgets.js';
import type { Run } from '../../protocol/runs.js';
import { table } from '../output.js';

// Any runner may have written these, so nothing here counts on a shape.

export const asData = (value: unknown): Data => (isData(value) ? value : {});

export const asText = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? `${value}` : '';

/** How the checks ended on the task's newest commit: `failed`, `not_run` and so on. */
export async function checksStatus(client: ControlPlaneClient, taskId: string): Promise<unknown> {
  const { items } = await client.artifacts.list({ taskId, type: 'commit', limit: 1 });
  return asData(items[0]?.metadata.checks).status;
}

function checkResults(checks: unknown): Data[] {
  const { results } = asData(checks);
  return (Array.isArray(results) ? results : []).map(asData);
}

/** What each failed check printed. */
export function checkOutputs(checks: unknown): string[] {
  return checkResults(checks)
    .filter(({ status }) => status !== 'passed')
    .flatMap(({ name, output }) => section(`Output of the check ${asText(name)}`, asText(output)));
}

/** Indented, so that nobody's text can pass for one of the facts above it. */
export function section(heading: string, text: string): string[] {
  return text.trim() ? ['', ...table([[heading]]), text.trim().replace(/^/gm, '  ')] : [];
}

export function describeChecks(checks: unknown): string {
  const { status } = asData(checks);
  const results = checkResults(checks);
  if (status === 'not_run')
    return `NOT RUN (${results.map(({ name }) => asText(name)).join(', ')}): the runner has checks turned off`;
  const each = results.map((result) => `${asText(result.name)} ${asText(result.status)}`);
  if (status === 'failed') return `FAILED (${each.join(', ')})`;
  return status === 'passed' ? `passed (${each.length})` : '';
}

export function describeDiffstat(diffstat: unknown): string {
  const { files, insertions, deletions } = asData(diffstat);
  if (typeof files !== 'number') return '';
  return `${plural(files, 'file')}, +${asText(insertions)} -${asText(deletions)}`;
}

/** The sum over all runs. Where a server keeps no usage in a run's output, its turns' reports have it. */
export function describeCost(runs: readonly Run[], reports: readonly Artifact[]): string {
  const usages = runs.flatMap(({ id, output }) => {
    const own = asData(output?.usage);
    const told = reports.filter(({ runId }) => runId === id).map(({ metadata }) => asData(metadata));
    return output?.usage ? [{ inputTokens: own.input, outputTokens: own.output, ...own }] : told;
  });
  const [cost, input, output] = ['costUsd', 'inputTokens', 'outputTokens'].map((name) =>
    usages.reduce((sum, usage) => sum + (Number(usage[name]) || 0), 0),
  );
  const parts = [
    cost && `${dollars(cost)}${spendOf(...usages).estimated ? ' (estimate)' : ''}`,
    (input || output) && `${input} tokens in, ${output} out`,
  ];
  return parts.filter(Boolean).join(', ');
}

export function describeFailure({ failureReason, output }: Run): string {
  const reason = asText(output?.reason);
  const code = failureReason ?? '';
  return code.includes(reason) ? code : [code, reason].filter(Boolean).join(': ');
}
