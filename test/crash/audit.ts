import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Api } from '../pitfalls/support/daemon.js';
import type { Site } from '../pitfalls/support/site.js';
import { groupBy } from '../support/group-by.js';
import { git } from '../support/repositories.js';
import { auditChecked, auditLanding, auditPullRequest, readLandings, readSignatures } from './audit-forge.js';
import type { Surroundings } from './surroundings.js';
import { type Job, linesOf } from './workload.js';

/** Reasons that blame the agent or the copy. The crash test's agent gives no cause for any of them. */
const FALSE_BLAME =
  /^(branch_switched|history_rewritten|unfinished_merge|nested_repository|sparse_checkout|unreadable_files|copy_damaged|neighbour_modified|push_diverged|workspace_busy|workspace_foreign|record_unreadable)/;

type Notifications = Surroundings['notifications'];

const endOf = (run: any): string =>
  (run.failureReason ?? (run.output?.pushOwed ? 'push owed' : run.status)).split(':')[0];

const idsOf = (told: Notifications, event: string) =>
  new Set(told.filter((each) => each.event === event).map(({ id }) => id));

export const tally = (names: string[]) =>
  Object.fromEntries([...groupBy(names, (name) => name)].map(([name, all]) => [name, all.length]));

/** Every way in which the finished jobs break a promise, and how much was looked at. */
export async function auditWork(site: Site, around: Surroundings, jobs: Job[]) {
  const { notifications, repository } = around;
  const landings = readLandings(around);
  const landingsOf = groupBy(landings, ({ added }) => added[0]?.split(' ')[1]);
  const toldOf = groupBy(notifications, ({ task }) => task?.id);
  const signatures = readSignatures(around);
  const tips = new Set(git(repository.bare, 'show-ref', '--heads').split('\n'));
  const faults = [
    ...linesOf(join(around.notes, 'faults')),
    ...around.forge.violations,
    ...signatures.filter(({ isGood }) => !isGood).map(({ commit }) => `${commit} has no good signature`),
    ...(around.mode === 'merge queue' ? auditChecked(around, landings) : []),
  ];
  if (landings.length !== jobs.length)
    faults.push(`${landings.length} commits landed for ${jobs.length} jobs`);
  const tasks = await countTasks(site.api);
  if (tasks !== jobs.length) faults.push(`There are ${tasks} tasks for ${jobs.length} jobs`);

  const ends: string[] = [];
  for (const job of jobs) {
    if (!job.task) {
      faults.push(`${job.id}: has no task`);
      continue;
    }
    const { runs, commit, found } = await auditRecords(site, job.task.id);
    if (job.issue) found.push(...auditPullRequest(around, job, commit));
    else if (!tips.has(`${commit} refs/heads/task/${job.id}`)) found.push(`its branch is not at ${commit}`);
    found.push(...auditLanding(job, landingsOf.get(job.id) ?? []));
    found.push(...auditNotifications(toldOf.get(job.task.id) ?? []));
    faults.push(...found.map((fault) => `${job.id}: ${fault}`));
    ends.push(...runs.map(endOf));
  }
  const ids = new Set(notifications.map(({ id }) => id));
  if (new Set(notifications.map(({ id, event, task }) => `${id} ${event} ${task?.id}`)).size !== ids.size)
    faults.push('Two different notifications have one id');

  const figures = {
    tasks: jobs.length,
    runs: tally(ends),
    lines: jobs.flatMap(({ written }) => written).length,
    turnsInSpares: jobs.reduce((sum, job) => sum + job.turnsInSpares, 0),
    signedCommits: signatures.length,
    landings: landings.length,
    pullRequests: repository.pulls.length,
    timesBlocked: idsOf(notifications, 'task.blocked').size,
    notifications: ids.size,
    repeatedNotifications: notifications.length - ids.size,
  };
  return { faults, figures };
}

async function countTasks(api: Api, cursor = ''): Promise<number> {
  const { items, nextCursor } = await api.get(`/v1/tasks?limit=200${cursor && `&cursor=${cursor}`}`);
  return items.length + (nextCursor ? await countTasks(api, encodeURIComponent(nextCursor)) : 0);
}

async function auditRecords({ api }: Site, id: string) {
  const task = await api.get(`/v1/tasks/${id}`);
  const runs = await api.list(`/v1/runs?taskId=${id}&limit=200`);
  const artifacts = await api.list(`/v1/artifacts?taskId=${id}&type=commit&limit=200`);
  const reviews = await api.list(`/v1/approvals?taskId=${id}`);
  const handedIn = runs.filter((run) => run.status === 'succeeded' && run.output.published);
  const evidence = artifacts.find(({ runId }) => runId === handedIn[0]?.id)?.metadata;

  const found = runs.flatMap(({ status, failureReason, output }) =>
    status === 'running' || FALSE_BLAME.test(failureReason)
      ? [`a run is ${status}: ${failureReason} ${output?.reason}`]
      : [],
  );
  if (task.status !== 'done') found.push(`is ${task.status}: ${JSON.stringify(task.verification)}`);
  if (handedIn.length !== 1 || reviews.length !== 1)
    found.push(`handed in ${handedIn.length} times, with ${reviews.length} reviews`);
  if (!evidence?.published || evidence.checks?.status !== 'passed')
    found.push(`the evidence is ${JSON.stringify(evidence)}`);
  return { runs, found, commit: evidence?.commit };
}

/** Each must have come, and always under the same id. */
function auditNotifications(told: Notifications) {
  return ['task.review', 'task.done'].flatMap((event) => {
    const ids = idsOf(told, event);
    return ids.size === 1 ? [] : [`${event} was told under ${ids.size} ids`];
  });
}

/** What is wrong on the disk of a daemon that has stopped. */
export function auditDisk(site: Site, { disk, repository }: Surroundings) {
  const inside = (...command: string[]) =>
    spawnSync(disk.enter[0], [...disk.enter.slice(1), ...command], { encoding: 'utf8' });
  const find = (...args: string[]) =>
    inside('find', ...args)
      .stdout.split('\n')
      .filter(Boolean);
  const held = find(site.pool, '-name', '*.lock').filter(
    (lock) => inside('flock', '-n', lock, 'true').status !== 0,
  );
  const mirrors = find(join(site.pool, '.mirrors'), '-maxdepth', '1', '-name', '*.git');
  const leftByGit = mirrors.flatMap((mirror) => find(join(mirror, 'refs'), '-name', '*.lock'));
  const damaged = [repository.bare, ...mirrors].flatMap((path) => {
    const { status, stderr } = inside('git', '--git-dir', path, 'fsck', '--no-dangling');
    return status === 0 ? [] : [`${path} is damaged: ${stderr}`];
  });
  const folders = find(site.pool, '-mindepth', '1', '-maxdepth', '1', '!', '-name', '.*');
  return [
    ...[...held, ...leftByGit].map((lock) => `${lock} is stuck`),
    ...damaged,
    ...(mirrors.length === 3 ? [] : [`The pool has the mirrors ${mirrors}`]),
    ...(folders.length > 8 ? [`${folders.length} task folders are left, over the budget of 8`] : []),
  ];
}
