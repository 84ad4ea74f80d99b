import type { ArtifactBody } from '../../protocol/artifacts.js';
import type { JsonObject } from '../../protocol/common.js';
import type { ChecksReport } from './steps/checks.js';

export function summaryOf(
  artifacts: readonly { type: string; content?: JsonObject | null }[],
): string | undefined {
  const summary = artifacts.find(({ type }) => type === 'report')?.content?.summary;
  return typeof summary === 'string' ? summary : undefined;
}

/** Adds to a report what the runner saw and the agent may not have said. Other artifacts come back as they are. */
export function withNotes(artifact: ArtifactBody, notes: readonly string[]): ArtifactBody {
  const summary = summaryOf([artifact]);
  if (summary === undefined || notes.length === 0) return artifact;
  const text = `${summary}\n\nNotes from the runner:\n${notes.map((note) => `- ${note}`).join('\n')}`;
  return { ...artifact, content: { ...artifact.content, summary: text.trimStart() } };
}

export function checkNotes(checks: ChecksReport | null): string[] {
  if (checks?.status !== 'not_run') return [];
  const names = checks.results.map(({ name }) => name).join(', ');
  return [`The repository's checks (${names}) were not run, since this runner has checks turned off.`];
}

export function redChecksComment({ results, fixAttempted }: ChecksReport): string {
  const red = results
    .filter(({ status }) => status !== 'passed')
    .map(
      ({ name, status, exitCode }) =>
        `- ${name}: ${exitCode === null ? status.replace('_', ' ') : `exit code ${exitCode}`}`,
    );
  return [`Handed in with FAILED checks${fixAttempted ? ', after one turn to mend them' : ''}:`, ...red].join(
    '\n',
  );
}
