import { Injectable } from '@nestjs/common';
import { ForgeFailure } from '../../adapter/api/forge-api.js';
import { ifUnreadable } from '../../adapter/api/forge-helpers.js';
import type { ForgeIssue, ForgeRepository, ForgeUser } from '../../adapter/api/forge.js';
import { Settings } from '../../config/settings.js';
import { Forges, type OpenForge } from '../../forge/forges.js';
import { Database } from '../store/database.js';
import type { FollowedRepository } from './followed-repositories.js';

/** One job's access to a repository's forge. Rights are asked anew by each job, since they can be taken away. */
export class ForgeSession {
  readonly calls: ForgeRepository;
  private readonly trusted = new Map<string, boolean>();

  constructor(
    readonly repository: FollowedRepository,
    readonly forge: OpenForge,
    /** The token's account. */
    readonly self: ForgeUser,
    private readonly users: readonly string[],
    /** Awaited before each write that must not be made twice. */
    readonly confirm: () => Promise<void>,
  ) {
    this.calls = forge.repository;
  }

  /** Null for one that is gone. */
  async issue(number: number): Promise<ForgeIssue | null> {
    const issue = await this.calls.issue(number).catch(ifUnreadable);
    if (!issue) await this.ruleOutOutage();
    return issue;
  }

  /** Whether the account's labels and edits count. The server makes none, so those of its account are a person's. */
  async trusts(user: ForgeUser): Promise<boolean> {
    if (this.users.length > 0) return this.lists(user);
    if (user.bot) return false;
    const known = this.trusted.get(user.id);
    if (known !== undefined) return known;
    const trusted = await this.calls.mayWrite(user);
    if (!trusted) await this.ruleOutOutage();
    this.trusted.set(user.id, trusted);
    return trusted;
  }

  /** Whether its comments count. Those of the token's own account do only if the operator has listed it. */
  async hears(user: ForgeUser): Promise<boolean> {
    return user.id === this.self.id ? this.lists(user) : this.trusts(user);
  }

  /** Ends a sentence that starts with "only". */
  get whoCounts(): string {
    return this.users.length > 0
      ? 'the accounts in CONTROL_PLANE_FORGE_USERS'
      : 'people who may write to this repository';
  }

  /** A "not found" is final only if the repository itself is found. Otherwise this throws, and the job comes again. */
  private async ruleOutOutage(): Promise<void> {
    await this.calls.access();
  }

  private lists({ login }: ForgeUser): boolean {
    return this.users.some((name) => name.replace(/^@/, '').toLowerCase() === login.toLowerCase());
  }
}

@Injectable()
export class ForgeSessions {
  private readonly accounts = new Map<string, ForgeUser>();

  constructor(
    private readonly forges: Forges,
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  /** A rate limit is stored, so that it binds the other servers and outlasts a restart. */
  async with<Result>(
    repository: FollowedRepository,
    confirm: () => Promise<void>,
    work: (session: ForgeSession) => Promise<Result>,
  ): Promise<Result> {
    await this.refuseWhilePaused(repository);
    try {
      const forge = await this.forges.open(repository.url);
      const self = this.accounts.get(forge.apiUrl) ?? (await forge.repository.self());
      this.accounts.set(forge.apiUrl, self);
      return await work(new ForgeSession(repository, forge, self, this.settings.forge.users, confirm));
    } catch (error) {
      if (error instanceof ForgeFailure && error.retryAt) await this.pause(repository, error.retryAt);
      throw error;
    }
  }

  private async refuseWhilePaused({ key }: FollowedRepository): Promise<void> {
    const { forgeCursors, now } = this.database.view();
    const until = (await forgeCursors.find(key))?.pausedUntil;
    if (until && until > now)
      throw new ForgeFailure(
        'unavailable',
        `The forge's rate limit is spent until ${until}.`,
        new Date(until),
      );
  }

  private pause({ key }: FollowedRepository, until: Date): Promise<void> {
    return this.database.transact(async ({ forgeCursors }) => {
      if (await forgeCursors.find(key))
        await forgeCursors.update(await forgeCursors.lock(key), { pausedUntil: until.toISOString() });
    });
  }
}
