import { collect } from '../../control-plane/paging.js';
import type { Verification } from '../../protocol/approvals.js';
import type { Artifact } from '../../protocol/artifacts.js';
import type { JsonObject } from '../../protocol/common.js';
import type { BaseStanding, ForgeStanding } from '../../protocol/ext.js';
import type { MergeChecksReport } from '../../protocol/merge-checks.js';
import type { Routing } from '../../protocol/routing.js';
import type { SavedWork } from '../../protocol/hands-on.js';
import type { Run } from '../../protocol/runs.js';
import type { Delivery } from '../../protocol/steering.js';
import type { Comment, Task } from '../../protocol/tasks.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson, table } from '../output.js';
import { duration } from '../progress.js';
import { describeBaseStanding, readBaseStanding } from './base-standing.js';
import { forgeRows, readForgeStanding } from './forge-standing.js';
import { budgetFacts, budgetStep, readBudget, type ShownBudget } from './budget.js';
import { describeMergeChecks, lastMergeChecks, mergeCheckOutputs } from './merge-facts.js';
import { readRouting, routingFacts } from './routing.js';
import { commentHeading, readDeliveries } from './deliveries.js';
import { describeSavedWork, localCopy, readSavedWork } from './own-work.js';
import {
  asData,
  asText,
  checkOutputs,
  describeChecks,
  describeCost,
  describeDiffstat,
  describeFailure,
  section,
} from './run-facts.js';
import { stateOf, type TaskState } from '../../protocol/task-state.js';
import type { TaskStanding } from '../../protocol/team.js';
import { readStanding, standingFacts } from './task-standing.js';

/** Lists run newest first, except the comments. */
interface TaskRecord {
  readonly task: Task;
  readonly runs: readonly Run[];
  /** The commits and the reports. */
  readonly artifacts: readonly Artifact[];
  readonly verification: Verification | null;
  readonly routing: Routing;
  readonly mergeChecks: MergeChecksReport | null;
  readonly comments: readonly Comment[];
  readonly deliveries: readonly Delivery[];
  readonly saved: SavedWork | null;
  /** The working copy, if it is on this machine. */
  readonly copy: string | null;
  /** Only while the task is open. */
  readonly base: BaseStanding | null;
  readonly forge: ForgeStanding | null;
  readonly standing: TaskStanding | null;
  readonly budget: ShownBudget | null;
}

const SHOWN_COMMENTS = 5;
const NEXT_STEP: Partial<Record<TaskState, string>> = {
  review: 'cpa task approve ID, or cpa task reject ID -m "what to change"',
  blocked: 'cpa task retry ID, once the cause is mended',
};
const NOTHING_CHANGED =
  'The agent changed nothing. cpa task retry ID -m "your answer", or cpa task approve ID to close it';

export async function showTask(
  operator: Operator,
  reference: string,
  { json }: { json?: boolean },
): Promise<void> {
  const record = await readRecord(operator, await operator.client.tasks.get(reference));
  if (json) return printJson(record);
  const { task, runs, artifacts, comments } = record;
  const report = artifacts.find(({ type, runId }) => type === 'report' && runId === runs[0]?.id);
  print(
    ...table([[task.publicId, task.title]]),
    '',
    ...table(factsOf(record).filter(([, value]) => value)),
    ...section('Description', task.description),
    ...section('Summary', asText(report?.content?.summary)),
    ...checkOutputs(evidenceOf(record).evidence.checks),
    ...mergeCheckOutputs(record.mergeChecks),
    ...comments
      .slice(-SHOWN_COMMENTS)
      .flatMap((comment) => section(commentHeading(comment, record), comment.body)),
  );
}

async function readRecord({ client, settings }: Operator, task: Task): Promise<TaskRecord> {
  const query = { taskId: task.id, limit: 200 };
  const [runs, commits, reports, verifications, comments, budget] = await Promise.all([
    collect((cursor) => client.runs.list({ ...query, cursor })),
    collect((cursor) => client.artifacts.list({ ...query, type: 'commit', cursor })),
    collect((cursor) => client.artifacts.list({ ...query, type: 'report', cursor })),
    client.tasks.verifications(task.id, { limit: 1 }),
    collect((cursor) => client.tasks.comments(task.id, { limit: 200, cursor })),
    readBudget(client, task),
  ]);
  const handedIn = runs.find(({ status }) => status === 'succeeded');
  const commit = commits.find(({ runId }) => runId === handedIn?.id);
  const isOpen = !['done', 'cancelled'].includes(stateOf(task));
  return {
    task,
    runs,
    artifacts: [...commits, ...reports],
    verification: verifications.items[0] ?? null,
    routing: await readRouting(client, task),
    mergeChecks: lastMergeChecks(verifications.items[0]),
    comments,
    deliveries: await readDeliveries(client, runs, comments),
    saved: await readSavedWork(client, runs),
    copy: localCopy(settings, task.publicId),
    budget,
    forge: await readForgeStanding(client, task.id),
    standing: await readStanding(client, task),
    base: isOpen && commit?.metadata.published ? await readBaseStanding(client, commit) : null,
  };
}

/** What the last run that succeeded has handed in. A stale run can still post a commit, but that is not reviewed. */
function evidenceOf({ runs, artifacts }: TaskRecord): {
  handedIn?: Run;
  commit?: JsonObject;
  evidence: JsonObject;
} {
  const handedIn = runs.find(({ status }) => status === 'succeeded');
  const commit = artifacts.find(({ type, runId }) => type === 'commit' && runId === handedIn?.id)?.metadata;
  return { handedIn, commit, evidence: { ...handedIn?.output, ...commit } };
}

function factsOf(record: TaskRecord): string[][] {
  const { task, runs, artifacts, verification } = record;
  const [run] = runs;
  const { handedIn, commit, evidence } = evidenceOf(record);
  const next =
    stateOf(task) === 'review' && evidence.commit === null ? NOTHING_CHANGED : NEXT_STEP[stateOf(task)];
  const raise = stateOf(task) === 'blocked' && budgetStep(record.budget);
  return [
    ['State', stateOf(task)],
    ...standingFacts(task, record.standing),
    ['Type', `${task.typeKey}, ${task.priority} priority`],
    ...routingFacts(task, record.routing),
    ['Run', run ? describeRun(run, task) : ''],
    ['Cause', run ? describeFailure(run) : ''],
    ['Branch', commit ? describeBranch(commit) : ''],
    ['Saved', describeSavedWork(record.saved)],
    ['Copy', record.copy ?? ''],
    ...forgeRows(record.forge),
    ['Base', describeBaseStanding(record.base)],
    ['Changes', handedIn && !commit ? 'none' : describeDiffstat(evidence.diffstat)],
    ['Checks', describeChecks(evidence.checks)],
    ['Merge checks', describeMergeChecks(record.mergeChecks)],
    [
      'Cost',
      describeCost(
        runs,
        artifacts.filter(({ type }) => type === 'report'),
      ),
    ],
    ...budgetFacts(task, record.budget),
    [
      'Review',
      (verification?.results ?? [])
        .map(({ key, status, message }) => `${key} ${status}${message ? ` (${message})` : ''}`)
        .join(', '),
    ],
    ['Next', (raise || next)?.replaceAll('ID', task.publicId) ?? ''],
  ];
}

function describeRun(
  { attempt, status, claimId, fencingToken, startedAt, finishedAt }: Run,
  task: Task,
): string {
  if (status === 'running' && fencingToken <= task.claimEpoch && claimId !== task.activeClaimId)
    return `attempt ${attempt}, lost with its runner`;
  const took = duration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt));
  return `attempt ${attempt}, ${status} ${finishedAt ? 'after' : 'for'} ${took}`;
}

function describeBranch(metadata: unknown): string {
  const { branch, commit, published, targetBranch } = asData(metadata);
  const target = targetBranch ? `, for ${asText(targetBranch)}` : '';
  return `${asText(branch)} at ${asText(commit).slice(0, 12)}${target}, ${published ? 'published' : 'NOT published'}`;
}
