import { Badge } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { JsonObject, RunnerView } from '../api/types';
import { words } from '../parts/format';
import { asNumber, asObject, asText } from '../parts/loose';
import { MarkIcon } from '../parts/marks';
import { Facts, Panel } from '../parts/panel';
import { Ago, Elapsed } from '../parts/time';
import { stageName } from '../run/stages';
import { detailFacts } from './detail-facts';

function ReadinessTile({ name, check }: { name: string; check: JsonObject }): ReactNode {
  const cause = asText(check.cause);
  return (
    <div className={`tile ${check.ready ? '' : 'failed'}`}>
      <h3 className="row tight">
        <MarkIcon mark={check.ready ? 'succeeded' : 'failed'} label={check.ready ? 'Ready' : 'Not ready'} />{' '}
        {words(name)}
      </h3>
      {cause && <p>{cause}</p>}
      <Facts facts={detailFacts(asObject(check.details))} />
    </div>
  );
}

/** A `brief` card shows only the checks that fail, until it is asked for all. */
export function RunnerCard({ runner, brief }: { runner: RunnerView; brief: boolean }): ReactNode {
  const { status, runs } = runner;
  const [opened, { toggle }] = useDisclosure();
  // What a silent runner last said of itself may no longer hold.
  const checks = Object.entries(asObject(!runner.silent && status?.checks)).filter(
    ([, check]) => !brief || opened || !asObject(check).ready,
  );
  const slots = asNumber(status?.concurrency);
  const [label, color] = runner.silent
    ? ['Silent', 'orange']
    : !status
      ? ['Connected', 'gray']
      : status.ready
        ? ['Ready', 'teal']
        : ['Not ready', 'red'];
  const verdict = (
    <Badge variant="light" color={color} size="lg">
      {label}
    </Badge>
  );
  return (
    <Panel title={runner.name} aside={verdict}>
      <div className="stack">
        <div className="details dim">
          {[status?.agent, status?.adapter, runner.version]
            .map(asText)
            .map((fact, index) => fact && <span key={index}>{fact}</span>)}
          <span>
            {runs.length}
            {slots !== null && ` of ${slots}`} {runner.silent ? 'running when last seen' : 'running'}
          </span>
          <span>
            Seen <Ago time={runner.seenAt} />
          </span>
          {brief && status && !runner.silent && (
            <button type="button" className="link" aria-expanded={opened} onClick={toggle}>
              {opened ? 'Hide' : 'Show'} mirrors and disk
            </button>
          )}
        </div>
        {runner.silent && (
          <p>
            Nothing has been heard of it since {new Date(runner.seenAt).toLocaleTimeString()}. It may have
            been killed, or cut off. Start it again; otherwise its tasks return to the queue when their claims
            run out.
          </p>
        )}
        {runs.length > 0 && (
          <div className="box">
            {runs.map(({ runId, publicId, title, step, startedAt }) => (
              <Link key={runId} to={`/tasks/${encodeURIComponent(publicId)}`} className="line">
                {runner.silent ? (
                  <MarkIcon mark="suspended" label="Not known" />
                ) : (
                  <MarkIcon mark="running" />
                )}
                <span className="mono dim wide-only">{publicId}</span>
                <span className="grow cut">{title}</span>
                <span className="dim unbroken">
                  {' '}
                  {step && `${stageName(step)} · `}
                  <Elapsed from={startedAt} to={runner.silent ? runner.seenAt : null} />
                </span>
              </Link>
            ))}
          </div>
        )}
        <div className="tiles">
          {checks.map(([name, check]) => (
            <ReadinessTile key={name} name={name} check={asObject(check)} />
          ))}
        </div>
      </div>
    </Panel>
  );
}
