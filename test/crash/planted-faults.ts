import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Site } from '../pitfalls/support/site.js';
import { git } from '../support/repositories.js';
import { auditWork } from './audit.js';
import type { Surroundings } from './surroundings.js';
import type { Job } from './workload.js';

/** Spoils a result that has been audited, and answers what a second audit overlooks. */
export async function overlookedFaults(site: Site, around: Surroundings, [first, second]: Job[]) {
  const { repository, notifications, forge, notes } = around;
  if (!first?.task || !second?.task) return ['There are too few tasks to plant faults in'];
  git(repository.checkout, 'pull', '-q', '--ff-only', 'origin', 'main');
  const commit = repository.commit({ 'work/again': `${first.id} again\n` });
  appendFileSync(join(notes, `${second.id}.journal`), `wrote ${second.own} lost\n`);
  notifications.push({ id: 'another', event: 'task.done', task: second.task });
  const planted = [
    `${first.id}: landed 2 times`,
    `${commit} has no good signature`,
    `${second.id}: ${second.own} has the line "lost" 0 times`,
    `${second.id}: task.done was told under 2 ids`,
  ];
  if (around.mode === 'pull requests') {
    const branch = `task/${first.task.publicId}`;
    repository.addPull(forge.bot, { title: 'Again', body: '', branch, base: 'main', draft: false });
    repository.addComment(repository.find({ kind: 'issue', number: second.issue! }), 'Again', forge.bot);
    planted.push(`${first.id}: has 2 pull requests`, `${second.id}: has 2 comments on its issue`);
  } else {
    planted.push(`${commit} has landed unchecked`);
  }
  const { faults } = await auditWork(site, around, [first, second]);
  return planted
    .filter((fault) => !faults.some((found) => found.startsWith(fault)))
    .map((fault) => `The audit overlooks that ${fault}`);
}
