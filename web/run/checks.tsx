import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { JsonObject, Run } from '../api/types';
import { duration, words } from '../parts/format';
import { asNumber, asObject, asText } from '../parts/loose';
import { MarkIcon } from '../parts/marks';
import { Panel } from '../parts/panel';
import { checksFailed, checksNotRun, checksOf } from './run-facts';

function CheckLine({ result }: { result: JsonObject }): ReactNode {
  const status = asText(result.status) ?? 'failed';
  const mark = status === 'passed' ? 'succeeded' : status === 'not_run' ? 'queued' : 'failed';
  const exitCode = asNumber(result.exitCode);
  const seconds = asNumber(result.durationSeconds);
  const output = asText(result.output);
  return (
    <>
      <li className={`line check ${mark}`}>
        <MarkIcon mark={mark} />
        <strong>{asText(result.name)}</strong>
        <span className="mono dim grow cut">{asText(result.run)}</span>
        {mark !== 'succeeded' && <span>{exitCode ? `Exit ${exitCode}` : words(status)}</span>}
        {seconds !== null && <span className="dim">{duration(seconds * 1000)}</span>}
      </li>
      {output && (
        <li>
          <pre className="check-output" tabIndex={0}>
            {output}
          </pre>
        </li>
      )}
    </>
  );
}

export function Checks({ run }: { run: Run }): ReactNode {
  const results = checksOf(run);
  if (results.length === 0) return null;
  const failed = checksFailed(run);
  const verdict = checksNotRun(run) ? (
    <Badge variant="light" color="orange">
      Not run
    </Badge>
  ) : (
    <Badge variant="light" color={failed ? 'red' : 'teal'}>
      {failed ? 'Failed' : 'Passed'}
      {asObject(run.output?.checks).fixAttempted === true && ' after a fix'}
    </Badge>
  );
  return (
    <Panel title="Checks" aside={verdict}>
      <ul className="lines">
        {results.map((result, index) => (
          <CheckLine key={index} result={result} />
        ))}
      </ul>
    </Panel>
  );
}
