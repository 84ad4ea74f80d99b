import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { startGitHub } from '../../support/forges/github.js';
import { scratch } from '../../support/scratch.js';
import { toolsFolder } from '../../support/tools.js';
import { team } from '../forges/support.js';

const RULES = fileURLToPath(new URL('../../../deploy/alerts.yaml', import.meta.url));
const rules = parse(readFileSync(RULES, 'utf8')).groups.flatMap((group) => group.rules);
const promtool = (args: string[], input = '') =>
  execa(join(toolsFolder('promtool'), 'promtool'), args, { input, all: true, reject: false });

const OLDEST = 'cpa_task_oldest_wait_seconds';
const rising = (step: number) => `0+${step}x60`;

/** For each alert, its series while all is well, and while it must fire. */
const CASES: Record<string, Record<string, [well: string | number, ill: string | number]>> = {
  CpaDown: { 'up{}': [1, 0] },
  CpaDatabaseDown: { 'cpa_ready{check="database"}': [1, 0] },
  CpaNotReady: { 'cpa_ready{check="adapter:coder"}': [1, 0] },
  CpaRequestsFailing: {
    'cpa_http_requests_total{status="200"}': [rising(100), rising(100)],
    'cpa_http_requests_total{status="503"}': [rising(4), rising(7)],
  },
  CpaRequestsSlow: {
    'cpa_http_request_duration_seconds_bucket{le="2.5"}': [rising(97), rising(90)],
    'cpa_http_request_duration_seconds_bucket{le="10"}': [rising(100), rising(100)],
    'cpa_http_request_duration_seconds_bucket{le="+Inf"}': [rising(100), rising(100)],
  },
  CpaWrongKeys: { 'cpa_http_requests_total{status="401"}': [rising(2), rising(4)] },
  CpaNoRunner: { 'cpa_sessions{}': [0, 0], [`${OLDEST}{state="queued"}`]: [0, 60] },
  CpaQueueStalled: { [`${OLDEST}{state="queued"}`]: [7000, 7300] },
  CpaPersonNeeded: { [`${OLDEST}{state="review"}`]: [250_000, 260_000] },
  CpaOutboxFailing: {
    'cpa_outbox_messages{kind="forge",state="waiting"}': [5, 5],
    'cpa_outbox_messages{kind="forge",state="failing"}': ['0x49 1x10', 1],
  },
  CpaOutboxStalled: { 'cpa_outbox_overdue_seconds{}': [800, 1000] },
  CpaForgeRateLimit: {
    'cpa_forge_rate_limit_remaining{forge="a"}': [60, 40],
    'cpa_forge_rate_limit_wait_seconds{forge="a"}': [0, 0],
  },
  CpaDayBudgetLow: { 'cpa_spend_today_usd{}': [17, 19], 'cpa_budget_day_usd{}': [20, 20] },
  CpaRunnerBudgetSpent: { 'cpa_ready{check="budget"}': [1, 0] },
  CpaRunsFailing: {
    'cpa_runs_total{outcome="failed"}': [rising(2), rising(2)],
    'cpa_runs_total{outcome="succeeded"}': [rising(3), rising(1)],
  },
  CpaPushesOwed: { 'cpa_pushes_owed{}': ['0x49 1x10', 1] },
  CpaDiskLow: { 'cpa_disk_free_bytes{}': [3e9, 1.5e9] },
};

function unitTest(alert: string, ill: boolean) {
  const series = Object.entries(CASES[alert]).map(([name, values]) => ({
    series: name.replace('{', '{job="cpa",instance="one",'),
    values: typeof values[+ill] === 'number' ? `${values[+ill]}+0x60` : values[+ill],
  }));
  const firing = ill ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [];
  const expr = 'count by (alertname) (ALERTS{alertstate="firing"})';
  return {
    interval: '1m',
    input_series: series,
    promql_expr_test: [{ expr, eval_time: '60m', exp_samples: firing }],
  };
}

it('has rules that promtool accepts', async () => {
  expect(await promtool(['check', 'rules', RULES])).toMatchObject({
    exitCode: 0,
    all: expect.stringContaining(`${rules.length} rules found`),
  });
});

it('fires each alert for its own fault alone, and none while all is well', async () => {
  expect(Object.keys(CASES)).toEqual(rules.map(({ alert }) => alert));
  const file = join(scratch(), 'tests.yaml');
  const tests = Object.keys(CASES).flatMap((alert) => [unitTest(alert, false), unitTest(alert, true)]);
  writeFileSync(file, JSON.stringify({ rule_files: [RULES], tests }));
  const { all, exitCode } = await promtool(['test', 'rules', file]);
  expect(exitCode, all).toBe(0);
});

it('names only metrics and labels that a daemon exports', async () => {
  const site = await startGitHub();
  onTestFinished(() => site.stop());
  const variables = { CONTROL_PLANE_BUDGET_DAY_USD: '20', CONTROL_PLANE_NOTIFY_COMMAND: 'false' };
  const { start, issue } = await team(site, {}, variables);
  const { url } = await start();
  await (await issue('Ask', () => ({ blocked: 'Which one?' }))).reaches('blocked', 1);
  site.front.fault = () => ({ status: 429, headers: { 'x-ratelimit-remaining': '0', 'retry-after': '600' } });
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  await expect.poll(metrics).toMatch(/^cpa_forge_rate_limit_wait_seconds\{forge="[^"]+"\} [1-9]/m);
  const named: string[] = rules.flatMap(({ expr }) => expr.match(/\bcpa_\w+(\{[^}]*\})?/g) ?? []);
  expect(named.length).toBeGreaterThan(rules.length);
  const missing = async () => {
    const samples = (await metrics()).split('\n');
    return named.filter((selector) => {
      const [name] = selector.split('{');
      const exact = selector.match(/\w+="[^"]*"/g) ?? [];
      const others = selector.match(/\w+(?=[=!]~)/g)?.map((label) => `${label}="`) ?? [];
      return !samples.some(
        (line) =>
          line.split(/[{ ]/)[0] === name && [...exact, ...others].every((part) => line.includes(part)),
      );
    });
  };
  await expect.poll(missing).toEqual([]);
  const { all, exitCode } = await promtool(['check', 'metrics'], await metrics());
  expect(exitCode, all).toBe(0);
});
