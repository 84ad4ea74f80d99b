import type { ReactNode } from 'react';
import type { RunView } from '../api/types';
import { MarkIcon } from '../parts/marks';
import { Elapsed } from '../parts/time';
import { STAGES } from './stages';

/** A runner that does not report its step is placed by its checkpoints. */
function stageOf({ step, checkpoints }: RunView): number {
  const reported = Object.values(STAGES).findIndex((steps) => step !== null && steps.includes(step));
  const agentStarted = checkpoints.some(({ kind }) => kind.endsWith('.session'));
  return Math.max(reported, agentStarted ? 1 : 0);
}

export function Steps({ view }: { view: RunView }): ReactNode {
  const current = stageOf(view);
  const { startedAt, cancelRequestedAt } = view.run;
  return (
    <div className="panel row wrap">
      <ol className="steps grow" aria-label="Steps">
        {Object.keys(STAGES).map((name, index) => (
          <li key={name} aria-current={index === current ? 'step' : undefined}>
            <MarkIcon mark={index < current ? 'succeeded' : index === current ? 'running' : 'queued'} />
            {name}
          </li>
        ))}
      </ol>
      <span className="dim">
        {cancelRequestedAt && 'Stopping · '}
        <Elapsed from={startedAt} to={null} />
      </span>
    </div>
  );
}
