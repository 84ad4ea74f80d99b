import type { ReactNode } from 'react';
import type { JsonObject, Run, RunView } from '../api/types';
import { compact, dollars, plural, shortCommit } from '../parts/format';
import { asNumber, asObject, asText } from '../parts/loose';
import { LineCounts, MarkIcon, MARKS } from '../parts/marks';
import { Facts, Panel } from '../parts/panel';
import { Ago, Elapsed } from '../parts/time';
import { costOf, diffstatOf, outcomeOf, usageOf } from './run-facts';

function workspaceOf(view: RunView | undefined): JsonObject {
  const records = view?.checkpoints.filter(({ kind }) => kind === 'execution.workspace') ?? [];
  return Object.assign({}, ...records.map(({ data }) => data)) as JsonObject;
}

function revision(value: unknown): ReactNode {
  const commit = asText(value);
  return commit && <code title={commit}>{shortCommit(commit)}</code>;
}

export function RunFigures({ run, details }: { run: Run; details?: RunView }): ReactNode {
  const workspace = workspaceOf(details);
  const report = details?.artifacts.find(({ type }) => type === 'report')?.metadata;
  const outcome = outcomeOf(run);
  const diffstat = diffstatOf(run);
  const cost = costOf(run);
  const [input, output] = [usageOf(run).inputTokens, usageOf(run).outputTokens].map(asNumber);
  const branch = asText(workspace.branch);
  const verdict = (
    <span className="row tight dim">
      <MarkIcon mark={outcome} /> {MARKS[outcome].label}
    </span>
  );
  return (
    <Panel title={`Attempt ${run.attempt}`} aside={verdict}>
      <Facts
        facts={[
          ['Started', <Ago time={run.startedAt} />],
          ['Duration', <Elapsed from={run.startedAt} to={run.finishedAt} />],
          ['Agent', asText(report?.harnessType)],
          ['Model', asText(report?.model)],
          ['Cost', cost !== null && dollars(cost)],
          ['Tokens', input != null && `${compact(input)} in, ${compact(output ?? 0)} out`],
          ['Branch', branch && <code>{branch}</code>],
          ['Commit', diffstat?.files !== 0 && revision(run.output?.commit ?? workspace.head)],
          [
            'Changes',
            diffstat && (
              <>
                {plural(diffstat.files, 'file')} <LineCounts {...diffstat} />
              </>
            ),
          ],
        ]}
      />
    </Panel>
  );
}

export function Neighbours({ view }: { view: RunView }): ReactNode {
  const pins = Object.entries(asObject(workspaceOf(view).neighbours));
  if (pins.length === 0) return null;
  return (
    <Panel title="Pinned neighbours">
      <Facts facts={pins.map(([path, pin]) => [path, revision(pin)])} />
    </Panel>
  );
}
