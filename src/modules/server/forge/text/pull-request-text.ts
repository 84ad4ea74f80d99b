import type { JsonObject } from '../../../protocol/common.js';
import type { Run } from '../../../protocol/runs.js';
import type { StoredTask } from '../../store/records.js';
import type { UnitOfWork } from '../../store/unit-of-work.js';
import type { ForgeLink } from '../records.js';
import { purgeWarning } from '../standing.js';
import { inertLine, quotation, withoutQuickActions } from './outgoing-text.js';

const END = '<!-- /control-plane-agent -->';
const OWN_PART = /<!-- control-plane-agent task [^]*?<!-- \/control-plane-agent -->/;
const SUMMARY_HEADING = /^#{1,6} .*\b(summary|description|overview|what|changes)\b.*$/im;
/** Together these stay under GitHub's 65,536 characters. */
const SUMMARY_CHARS = 6000;
const LATER_SUMMARIES = 3;
const TEMPLATE_CHARS = 12_000;
const LINE_CHARS = 1000;

/** Tells this task's pull request from an earlier one of the same branch. */
export const taskMarker = ({ id }: { id: string }): string => `<!-- control-plane-agent task ${id} -->`;

const asData = (value: unknown): JsonObject => Object(value) as JsonObject;

export const checksFailed = (run: Run): boolean => asData(run.output?.checks).status === 'failed';

export async function summaryOf(uow: UnitOfWork, runId: string): Promise<string> {
  const report = await uow.artifacts.newest({ runId, type: 'report' });
  const summary = report && (await uow.artifactBodies.find(report.id))?.content.summary;
  return typeof summary === 'string' ? summary.trim() : '';
}

/** The first summary tells of the whole change, and each later one of its own round. */
async function summaries(uow: UnitOfWork, runs: readonly Run[]): Promise<string[]> {
  const [first, ...later] = runs.filter(({ status, output }) => status === 'succeeded' && output?.commit);
  const told: string[] = [];
  let previous = '';
  for (const run of first ? [first, ...later.slice(-LATER_SUMMARIES)] : []) {
    const summary = await summaryOf(uow, run.id);
    if (summary && summary !== previous)
      told.push(...(previous ? [`**Attempt ${run.attempt}**`] : []), quotation(summary, SUMMARY_CHARS));
    previous = summary || previous;
  }
  return told;
}

function describeChecks(run: Run): string {
  const { status, results } = asData(run.output?.checks);
  if (status === 'not_run') return 'not run';
  const each = (Array.isArray(results) ? results : []).map(asData);
  return each.map(({ name, status }) => `${String(name)} ${String(status)}`).join(', ') || 'none';
}

async function describePins(uow: UnitOfWork, run: Run): Promise<string> {
  const checkpoints = await uow.checkpoints.all({ runId: run.id });
  const pins = asData(checkpoints.find(({ kind }) => kind === 'execution.workspace')?.data.neighbours);
  return Object.entries(pins)
    .map(([name, pin]) => `${name} at ${String(pin).slice(0, 12)}`)
    .join(', ');
}

function describeCost(runs: readonly Run[]): string {
  const sum = (field: string): number =>
    runs.reduce((total, { output }) => total + (Number(asData(output?.usage)[field]) || 0), 0);
  const [dollars, tokens] = [sum('costUsd'), sum('inputTokens') + sum('outputTokens')];
  return [dollars && `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`, tokens && `${tokens} tokens`]
    .filter(Boolean)
    .join(', ');
}

/** The part of a pull request's text that is the server's own. */
export async function describeWork(
  uow: UnitOfWork,
  task: StoredTask,
  link: ForgeLink,
  run: Run,
): Promise<string> {
  const runs = await uow.runs.all({ taskId: task.id }, { oldestFirst: true });
  const facts = Object.entries({
    Task: task.publicId,
    Checks: describeChecks(run),
    'Pinned neighbours': await describePins(uow, run),
    Cost: describeCost(runs),
  }).flatMap(([name, value]) => (value ? [`- ${name}: ${inertLine(value, LINE_CHARS)}`] : []));
  const closes = link.issue ? [`Closes #${link.issue.number}`] : [];
  const warning = purgeWarning(link);
  const told = [
    ...(warning ? [`**Do not merge.** ${inertLine(warning, LINE_CHARS)}`] : []),
    ...(await summaries(uow, runs)),
  ];
  return [taskMarker(task), ...told, facts.join('\n'), ...closes, END].join('\n\n');
}

/** Puts `work` in place of its last version, or into a template. What people wrote or ticked around it stays. */
export function withWork(text: string, work: string): string {
  if (OWN_PART.test(text)) return withoutQuickActions(text.replace(OWN_PART, () => work));
  const template = withoutQuickActions(text)
    .replace(/^---\n[^]*?\n---\n/, '')
    .slice(0, TEMPLATE_CHARS);
  // A heading inside a comment or a code block is no place for it.
  const masked = template.replace(/<!--[^]*?-->|```[^]*?```/g, (part) => ' '.repeat(part.length));
  const heading = SUMMARY_HEADING.exec(masked);
  const place = heading ? heading.index + heading[0].length : 0;
  return [template.slice(0, place), work, template.slice(place)]
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n\n');
}
