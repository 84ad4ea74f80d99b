import { Alert } from '@mantine/core';
import { GitCompareArrows } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLive } from '../api/hooks';
import type { BaseStanding as Standing, TaskView } from '../api/types';
import { count, plural } from '../parts/format';

const FILES_NAMED = 5;
/** Each look is a fetch from the forge. */
const EVERY_MS = 60_000;

function describe({ branch, behind, conflicts, rewritten, stale }: Standing): string {
  const target = branch ?? 'its base';
  const rest = (conflicts?.length ?? 0) - FILES_NAMED;
  const files = conflicts?.length ? ` in ${conflicts.slice(0, FILES_NAMED).join(', ')}` : '';
  const merge = conflicts
    ? `conflicts${files}${rest > 0 ? ` and ${count(rest)} more` : ''}`
    : 'merges cleanly';
  return [
    behind > 0 || conflicts
      ? `The branch is ${plural(behind, 'commit')} behind ${target}, and ${merge}.`
      : !rewritten && `The branch is up to date with ${target}.`,
    rewritten &&
      `The history of ${target} was rewritten. Approving here leaves the removed commits out; a merge on the forge would bring them back.`,
    conflicts && 'The agent has to resolve that before it can be merged.',
    stale && 'The forge does not answer, so this is as it was last fetched.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** How the commit under review stands to its target now. */
export function BaseStanding({ view: { review } }: { view: TaskView }): ReactNode {
  const path = review?.commit ? `ext/console/diffs/${review.commit.id}/base` : null;
  const { data, error } = useLive<Standing>(path, EVERY_MS, { errorRetryInterval: EVERY_MS / 6 });
  if (!path) return null;
  const icon = <GitCompareArrows size={16} />;
  if (data?.conflicts || data?.rewritten)
    return (
      <Alert className="notice standing" color="orange" icon={icon}>
        {describe(data)}
      </Alert>
    );
  const pending = error
    ? `The branch cannot be compared with its target. ${error.message}`
    : 'Comparing with the target…';
  return (
    <p className="row dim standing">
      {icon} {data ? describe(data) : pending}
    </p>
  );
}
