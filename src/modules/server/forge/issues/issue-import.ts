import { Injectable } from '@nestjs/common';
import { ForgeFailure } from '../../../adapter/api/forge-api.js';
import { Settings } from '../../../config/settings.js';
import { named, nameOf } from '../../../config/select-repository.js';
import { findRepository, REPOSITORY_FIELD } from '../../../protocol/routing.js';
import { SettingsError } from '../../../errors/errors.js';
import { ApiError, unprocessable } from '../../http/api-error.js';
import type { StoredTask } from '../../store/records.js';
import type { Origin } from '../../store/unit-of-work.js';
import type { NewNamedTask } from '../../tasks/task-bodies.js';
import { FollowedRepositories, type FollowedRepository } from '../followed-repositories.js';
import { type ForgeSession, ForgeSessions } from '../forge-session.js';
import { IssueTasks } from './issue-tasks.js';

const ISSUE_PATH = /^\/(.+?)(?:\/-)?\/(?:issues|work_items)\/([1-9]\d{0,8})\/?$/;

const ownerAndName = (path: string): string => path.toLowerCase().split('/').slice(-2).join('/');

/** `task add --issue`. The address only picks among the followed repositories, and is never called itself. */
@Injectable()
export class IssueImport {
  constructor(
    private readonly repositories: FollowedRepositories,
    private readonly sessions: ForgeSessions,
    private readonly tasks: IssueTasks,
    private readonly settings: Settings,
  ) {}

  async run(address: string, chosen: Partial<NewNamedTask>, origin: Origin): Promise<StoredTask> {
    const url = URL.parse(address);
    const [, path, number] = ISSUE_PATH.exec(url?.pathname ?? '') ?? [];
    if (!url || !path)
      throw unprocessable(
        'validation_error',
        'That is not the address of an issue, such as https://host/owner/name/issues/7.',
      );
    await this.repositories.refresh();
    const repository = this.repositoryAt(url, path);
    const asked = chosen.customFields?.[REPOSITORY_FIELD];
    if (asked && !findRepository([named(repository.config, repository.url)], asked))
      throw unprocessable(
        'validation_error',
        `The issue belongs to ${nameOf(repository.config)}, and its task works there. Leave the repository out.`,
      );
    try {
      return await this.sessions.with(
        repository,
        () => Promise.resolve(),
        (session) => this.take(session, url, Number(number), chosen, origin),
      );
    } catch (error) {
      if (!(error instanceof ForgeFailure || error instanceof SettingsError)) throw error;
      throw new ApiError(422, 'issue_unreadable', `The issue cannot be read. ${error.message}`);
    }
  }

  /** A forge's pages may have another host, or a longer path, than its git address. */
  private repositoryAt({ origin }: URL, path: string): FollowedRepository {
    const [only, another] = this.repositories
      .all()
      .filter(({ key }) => ownerAndName(key) === ownerAndName(path));
    const found = this.repositories.named(`${origin}/${path}`) ?? (!another && only);
    if (found) return found;
    throw unprocessable(
      'repository_unknown',
      `The server does not follow ${path}. Start it with that repository.`,
    );
  }

  private async take(
    session: ForgeSession,
    url: URL,
    number: number,
    chosen: Partial<NewNamedTask>,
    origin: Origin,
  ): Promise<StoredTask> {
    const { calls, repository } = session;
    const issue = await calls.issue(number);
    const projectOf = ({ hostname, pathname }: URL): string =>
      `${hostname}/${ISSUE_PATH.exec(pathname)?.[1]}`.toLowerCase();
    if (![repository.key, projectOf(new URL(issue.url))].includes(projectOf(url)))
      throw unprocessable(
        'repository_unknown',
        `The server follows ${repository.url}, and that issue is elsewhere.`,
      );
    if (!issue.open) throw unprocessable('issue_closed', `${issue.url} is closed. Reopen it first.`);
    const comments = await calls.comments({ kind: 'issue', number });
    const label = this.settings.forge.issueLabel;
    const labellingId = (label && (await calls.labelling(number, label))?.id) ?? null;
    return this.tasks.create(session, { issue, comments, label: null, labellingId }, chosen, origin);
  }
}
