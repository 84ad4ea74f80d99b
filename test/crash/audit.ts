import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Site } from '../pitfalls/support/site.js';
import type { SmallDisk } from './small-disk.js';
import type { Job } from './workload.js';

/** Reasons that blame the agent or the copy. The crash test's agent gives no cause for any of them. */
const FALSE_BLAME =
  /^(branch_switched|history_rewritten|unfinished_merge|nested_repository|sparse_checkout|unreadable_files|copy_damaged|neighbour_modified|push_diverged|workspace_busy|workspace_foreign|record_unreadable)/;

/** Every way in which a finished task breaks a promise. */
export async function auditTask(site: Site, job: Job) {
  const task = await site.api.get(`/v1/tasks/${job.id}`);
  const runs = await site.api.list(`/v1/runs?taskId=${task.id}&limit=200`);
  const artifacts = await site.api.list(`/v1/artifacts?taskId=${task.id}&type=commit&limit=200`);
  const reviews = await site.api.list(`/v1/tasks/${task.id}/verifications`);
  const handedIn = runs.filter((run) => run.status === 'succeeded' && run.output.published);
  const published = site.task(job.id);
  const { tip } = published;

  const faults = runs.flatMap(({ status, failureReason, output }) =>
    status === 'running' || FALSE_BLAME.test(failureReason)
      ? [`a run is ${status}: ${failureReason} ${output?.reason}`]
      : [],
  );
  if (handedIn.length !== 1 || reviews.length !== 1)
    faults.push(`handed in ${handedIn.length} times, with ${reviews.length} reviews`);
  const evidence = artifacts.find(({ runId }) => runId === handedIn[0]?.id)?.metadata;
  if (!evidence?.published || evidence.commit !== tip)
    faults.push(`the evidence is ${JSON.stringify(evidence)}, and the forge has ${tip}`);
  if (tip) faults.push(...auditBranch(published, job));
  return { runs, faults: [...job.faults, ...faults.map((fault) => `${job.id}: ${fault}`)] };
}

function auditBranch(task: ReturnType<Site['task']>, job: Job) {
  const changes = task.changes();
  const allowed = [`A work/${job.id}`, `M ${job.edited}`, `D ${job.doomed}`];
  const faults = changes
    .filter((change) => !allowed.includes(change))
    .map((change) => `the agent did not make the change ${change}`);
  if (job.deleted && !changes.includes(`D ${job.doomed}`))
    faults.push(`the deletion of ${job.doomed} is lost`);
  const contents = new Map(
    changes
      .filter((change) => change[0] !== 'D')
      .map((change) => [change.slice(2), task.published(change.slice(2)).split('\n')]),
  );
  for (const { file, line } of job.written) {
    const times = contents.get(file)?.filter((found) => found === line).length ?? 0;
    if (times !== 1) faults.push(`${file} has the line "${line}" ${times} times`);
  }
  for (const [file, lines] of contents) {
    if (lines.some((line) => line.startsWith('C-') && !line.startsWith(`${job.id} `)))
      faults.push(`${file} has another task's line`);
  }
  return faults;
}

/** What is wrong on the disk of a daemon that has stopped. */
export function auditDisk(site: Site, disk: SmallDisk) {
  const inside = (...command: string[]) =>
    spawnSync(disk.enter[0], [...disk.enter.slice(1), ...command], { encoding: 'utf8' });
  const find = (...args: string[]) =>
    inside('find', ...args)
      .stdout.split('\n')
      .filter(Boolean);
  const held = find(site.pool, '-name', '*.lock').filter(
    (lock) => inside('flock', '-n', lock, 'true').status !== 0,
  );
  const leftByGit = find(join(site.mirror, 'refs'), '-name', '*.lock');
  const damaged = [site.forge.path, site.mirror].flatMap((repository) => {
    const { status, stderr } = inside('git', '--git-dir', repository, 'fsck', '--no-dangling');
    return status === 0 ? [] : [`${repository} is damaged: ${stderr}`];
  });
  const containers = find(site.pool, '-maxdepth', '1', '-name', 'C-*');
  return [
    ...[...held, ...leftByGit].map((lock) => `${lock} is stuck`),
    ...damaged,
    ...(containers.length > 8 ? [`${containers.length} containers are left, over the budget of 8`] : []),
  ];
}
