import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { isBranchName, isObjectId } from '../../git/ref-names.js';
import { originIn } from '../../publish/merge/task-origin.js';
import { CheckStarter } from '../review/check-starter.js';
import { Database } from '../store/database.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { addServiceComment } from '../tasks/comments.js';
import { FollowedRepositories } from './followed-repositories.js';
import { ForgeJobs } from './forge-jobs.js';
import { FROM_FORGE, newLink } from './links.js';
import type { ForgeLink } from './records.js';

/** The events after which a task's status comment may read otherwise. */
const SHOWN = /^(task\.|approval\.|claim\.(acquired|released|expired)|comment\.)/;

const isBranch = (name: unknown): name is string => typeof name === 'string' && isBranchName(name);

type Work = Pick<ForgeLink, 'handIn' | 'purged'>;

/** The work that the task's last run has pushed for a branch, and the repository that it names. */
async function publishedWork(uow: UnitOfWork, taskId: string): Promise<[Work, string] | undefined> {
  const run = await uow.runs.newest({ taskId });
  if (run?.status !== 'succeeded') return undefined;
  const artifact = await uow.artifacts.newest({ runId: run.id, type: 'commit' });
  const { published, repository, branch, targetBranch: base, commit } = artifact?.metadata ?? {};
  if (!published || typeof repository !== 'string' || typeof commit !== 'string') return undefined;
  if (!isObjectId(commit) || !isBranch(branch) || !isBranch(base)) return undefined;
  const { bases: formerBases, purged } = originIn(artifact?.metadata ?? {});
  return [
    { handIn: { runId: run.id, branch, base, commit, formerBases }, purged: purged[0] ?? null },
    repository,
  ];
}

/** Turns a task's changes into jobs for its forge, in the transactions that make them. */
@Injectable()
export class TaskWatcher implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly repositories: FollowedRepositories,
    private readonly jobs: ForgeJobs,
    private readonly starter: CheckStarter,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    this.database.beforeCommit((uow) => this.react(uow));
    this.starter.leaveMergesTo((uow, { id }) => this.noteHandIn(uow, id));
  }

  private async react(uow: UnitOfWork): Promise<void> {
    if (uow.origin === FROM_FORGE) return;
    const events = uow.events.filter(({ type }) => SHOWN.test(type));
    const hasRunEnded = uow.events.some(({ type }) => type === 'run.succeeded');
    for (const taskId of new Set(events.map(({ payload }) => payload.taskId))) {
      if (typeof taskId !== 'string') continue;
      // A run whose push is owed succeeds too, and hands nothing in.
      if (hasRunEnded && events.some(({ type }) => type.startsWith('task.')))
        await this.noteHandIn(uow, taskId, true);
      const link = await uow.forgeLinks.find(taskId);
      if (link) await this.jobs.add(uow, link.repository, { taskId });
    }
  }

  /** Answers whether the locked task's work goes through a pull request. */
  private async noteHandIn(uow: UnitOfWork, taskId: string, explain = false): Promise<boolean> {
    const link = await uow.forgeLinks.find(taskId);
    if (!this.settings.forge.pullRequests && link?.pullRequest?.state !== 'open') return false;
    const [work, name] = (await publishedWork(uow, taskId)) ?? [];
    if (!work || !name) return false;
    const task = await uow.tasks.get(taskId);
    const repository = this.repositories.named(name)?.key;
    if (!repository || (link && link.repository !== repository)) {
      const cause = repository
        ? "its issue is another repository's"
        : 'the server was not given it with --repo';
      if (explain) await addServiceComment(uow, task, `No pull request is opened in ${name}: ${cause}.`);
      return false;
    }
    if (!link) await uow.forgeLinks.insert({ ...newLink(task, repository), ...work });
    else if (link.handIn?.runId !== work.handIn?.runId)
      await uow.forgeLinks.update(link, { ...work, active: true });
    return true;
  }
}
