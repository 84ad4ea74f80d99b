import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { git } from '../support/repositories.js';
import type { Surroundings } from './surroundings.js';
import { type Job, linesOf } from './workload.js';

/** What one commit has done to the base. */
export interface Landing {
  commit: string;
  /** As `A work/C-1`. */
  changes: string[];
  /** As `work/C-1 <line>`. */
  added: string[];
}

/** The base's commits that no person made, read in one pass. */
export function readLandings({ repository, peoplesCommits }: Surroundings): Landing[] {
  const flags = ['--first-parent', '--no-renames', '--raw', '--patch', '--unified=0', '--format=%x00%H'];
  const entries = git(repository.bare, 'log', ...flags, 'main').split('\0');
  return entries.slice(1).flatMap((entry) => {
    const [commit, ...lines] = entry.split('\n');
    const landing: Landing = { commit, changes: [], added: [] };
    let file = '';
    for (const line of lines) {
      if (line[0] === ':') landing.changes.push(line.split(' ')[4].replace('\t', ' '));
      else if (line.startsWith('+++ ')) file = line.slice('+++ b/'.length);
      else if (line[0] === '+') landing.added.push(`${file} ${line.slice(1)}`);
    }
    return peoplesCommits.has(commit) ? [] : landing;
  });
}

/** The job must land once, with all that its agent did and nothing else. */
export function auditLanding(job: Job, landings: Landing[]) {
  if (landings.length !== 1) return [`landed ${landings.length} times`];
  const [{ changes, added }] = landings;
  const allowed = [`A ${job.own}`, `M ${job.edited}`, `D ${job.doomed}`];
  const faults = changes
    .filter((change) => !allowed.includes(change))
    .map((change) => `the agent did not make the change ${change}`);
  if (job.deleted && !changes.includes(`D ${job.doomed}`))
    faults.push(`the deletion of ${job.doomed} is lost`);
  for (const { file, line } of job.written) {
    const times = added.filter((found) => found === `${file} ${line}`).length;
    if (times !== 1) faults.push(`${file} has the line "${line}" ${times} times`);
  }
  const foreign = added.filter((line) => line.split(' ')[1] !== job.id);
  return [...faults, ...foreign.map((line) => `the agent did not write ${line}`)];
}

/** The check must have run to its end on the very files of each landing. */
export function auditChecked({ repository, notes }: Surroundings, landings: Landing[]) {
  const checked = new Set(linesOf(join(notes, 'checked')));
  return landings.flatMap(({ commit }) => {
    const lines = git(repository.bare, 'grep', '', commit, '--', 'deps.txt', 'files', 'work').split('\n');
    const sorted = lines.map((line) => `${line.slice(commit.length + 1)}\n`).sort();
    const digest = createHash('sha256').update(sorted.join('')).digest('hex');
    return checked.has(digest) ? [] : [`${commit} has landed unchecked`];
  });
}

/** Of every commit that the daemon has ever pushed, reachable or not, whether git verifies it. */
export function readSignatures({ repository, peoplesCommits, key }: Surroundings) {
  const forgesOwn = new Set(repository.pulls.map(({ mergeCommit }) => mergeCommit));
  const commits = git(repository.bare, 'cat-file', '--batch-all-objects', '--batch-check')
    .split('\n')
    .map((line) => line.split(' '))
    .flatMap(([id, type]) => (type === 'commit' && !peoplesCommits.has(id) && !forgesOwn.has(id) ? id : []));
  const args = [...key.verify, 'log', '--no-walk', '--stdin', '--format=%H %G?'];
  const input = `${commits.join('\n')}\n`;
  const lines = execFileSync('git', args, { cwd: repository.bare, input, encoding: 'utf8' }).trim();
  return lines.split('\n').map((line) => ({ commit: line.slice(0, -2), isGood: line.endsWith(' G') }));
}

/** One merged pull request of the commit that was handed in, and one status comment that is up to date. */
export function auditPullRequest({ repository, forge }: Surroundings, job: Job, commit: string) {
  const pulls = repository.pulls.filter(({ branch }) => branch === `task/${job.task!.publicId}`);
  if (pulls.length !== 1) return [`has ${pulls.length} pull requests`];
  const [pull] = pulls;
  const [onIssue, onPull] = [repository.find({ kind: 'issue', number: job.issue! }), pull].map(
    ({ comments }) => comments.filter(({ by }) => by === forge.bot).map(({ body }) => body),
  );
  const faults: string[] = [];
  if (pull.state !== 'merged' || pull.head !== commit)
    faults.push(`its pull request is ${pull.state} at ${pull.head}, and the evidence is ${commit}`);
  if (onIssue.length !== 1 || onPull.length > 1)
    faults.push(`has ${onIssue.length} comments on its issue, and ${onPull.length} on its pull request`);
  else if (!onIssue[0].includes('is done')) faults.push(`its issue says ${onIssue[0]}`);
  return faults;
}
