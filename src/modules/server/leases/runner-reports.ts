import type { RunnerReport } from '../../protocol/ext.js';
import { isData } from '../../validation/problems.js';

/** Why the runner takes no task, if it says so. */
export function obstacleIn({ status }: RunnerReport): string | null {
  if (status.ready !== false) return null;
  const checks = Object.values(isData(status.checks) ? status.checks : {}).filter(isData);
  const cause = checks.find(({ ready }) => !ready)?.cause;
  return typeof cause === 'string' ? cause : 'It names no cause.';
}
