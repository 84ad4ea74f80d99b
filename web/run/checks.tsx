import { Badge } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JsonObject, Run, TaskView } from '../api/types';
import { duration, shortCommit, words } from '../parts/format';
import { asNumber, asObject, asObjects, asText } from '../parts/loose';
import { MarkIcon } from '../parts/marks';
import { Panel } from '../parts/panel';

const VERDICTS: Record<string, [label: string, color: string]> = {
  passed: ['Passed', 'teal'],
  failed: ['Failed', 'red'],
  not_run: ['Not run', 'orange'],
  none: ['None', 'gray'],
  excused: ['No new failure', 'orange'],
};

const NOTES: Record<string, string> = {
  not_run: 'The runner has checks turned off. Set CONTROL_PLANE_AGENT_CHECKS=on to have them run.',
  none: 'The repository names no checks in .agents/runner.yaml, so nothing has tested this work.',
};

/** A failure's output starts open. */
function CheckLine({ result }: { result: JsonObject }): ReactNode {
  const status = asText(result.status) ?? 'failed';
  const mark = status === 'passed' ? 'succeeded' : status === 'not_run' ? 'queued' : 'failed';
  const [open, { toggle }] = useDisclosure(mark === 'failed');
  const exitCode = asNumber(result.exitCode);
  const seconds = status === 'not_run' ? null : asNumber(result.durationSeconds);
  const excuse = asText(result.excused);
  return (
    <li>
      <button type="button" className={`line check ${mark}`} aria-expanded={open} onClick={toggle}>
        <MarkIcon mark={mark} label={words(status)} />
        <strong>{asText(result.name)}</strong>
        <span className="mono dim grow cut">{asText(result.run)}</span>
        {mark !== 'succeeded' && (
          <span>{excuse ? words(excuse) : exitCode ? `Exit ${exitCode}` : words(status)}</span>
        )}
        {seconds !== null && <span className="dim wide-only">{duration(seconds * 1000)}</span>}
        <ChevronRight size={16} className="chevron" />
      </button>
      {open && (
        <pre className="check-output" tabIndex={0}>
          {asText(result.output) ?? 'No output.'}
        </pre>
      )}
    </li>
  );
}

function CheckLines({ results }: { results: unknown }): ReactNode {
  return (
    <ul className="lines">
      {asObjects(results).map((result, index) => (
        <CheckLine key={index} result={result} />
      ))}
    </ul>
  );
}

function Report({
  title,
  report,
  children,
}: {
  title: string;
  report: JsonObject;
  children: ReactNode;
}): ReactNode {
  const status = asText(report.status);
  if (!status) return null;
  const [label, color] = VERDICTS[status] ?? [words(status), 'gray'];
  const verdict = (
    <Badge variant="light" color={color}>
      {label}
      {report.fixAttempted === true && ' after a fix'}
    </Badge>
  );
  return (
    <Panel title={title} aside={verdict}>
      {NOTES[status] && <p className="dim">{NOTES[status]}</p>}
      <CheckLines results={report.results} />
      {children}
    </Panel>
  );
}

export function Checks({ run }: { run: Run }): ReactNode {
  const report = asObject(run.output?.checks);
  return (
    <Report key={run.id} title="Checks" report={report}>
      {Array.isArray(report.firstResults) && (
        <details>
          <summary className="dim">Before the fix</summary>
          <CheckLines results={report.firstResults} />
        </details>
      )}
    </Report>
  );
}

/** The run on the merged result, which an approval starts when the target has moved. */
export function MergeChecks({ view: { verification } }: { view: TaskView }): ReactNode {
  const report = asObject(verification?.results.find(({ key }) => key === 'merge')?.details?.checks);
  return (
    <Report key={verification?.id} title="On the merged result" report={report}>
      <p className="dim">
        The approved commit, merged into <code>{shortCommit(asText(report.base) ?? '')}</code>.
      </p>
    </Report>
  );
}
