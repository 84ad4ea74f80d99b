import { messageOf } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';
import { unlessAborted } from './abortable.js';
import { accessRefusal, isAccessRefusal } from './forge-failure.js';
import type { RemoteAddress } from './remote-address.js';
import type { RemoteConnection } from './remote-connection.js';
import { fetchAllBranches, fetchBranches, type Fetched, fetchRevision } from './remote-fetch.js';
import { pushCommit, type PushOptions, type PushResult, tryPush } from './remote-push.js';

/** Past this age of the last fetch, the forge may hold only commits that the mirror has never seen. */
const NEGOTIATE_AFTER_MS = 10_000;

/** One remote of a mirror. Its branches are fetched into `refs/remotes/<remote>/`. */
export class Remote {
  lastFetchAt: number | null = null;
  /** Why the last fetch failed, if it did. */
  lastFailure: string | null = null;
  private readRefused = false;
  private refusedPush: { commit: string; detail: string } | null = null;
  private running: Promise<unknown> = Promise.resolve();
  private next: { names: Set<string>; result: Promise<Fetched> } | undefined;

  constructor(private readonly connection: RemoteConnection) {}

  get remote(): string {
    return this.connection.remote;
  }

  /** The configured repository, or else the one that the mirror's remote pushes to. */
  async address(): Promise<RemoteAddress | null> {
    return (await this.connection.address()) ?? null;
  }

  /** Set while the forge refuses the runner's credentials, for a fetch or for a push. */
  get refusal(): string | null {
    const words = this.readRefused ? this.lastFailure : this.refusedPush?.detail;
    return words ? accessRefusal(words) : null;
  }

  /** Work on a repository that cannot take it would be paid for and then wait. */
  assertAccess(): void {
    if (this.refusal) throw new RunFailure('forge_access_refused', this.refusal);
  }

  /** Tries again what the forge has refused, without changing anything there. */
  async recheckAccess(): Promise<void> {
    if (this.readRefused) await this.fetch(['HEAD']).catch(() => undefined);
    if (!this.readRefused && this.refusedPush) await this.tryPush(this.refusedPush.commit);
  }

  /** Whether the mirror's settings would send a push anywhere but to the configured repository. */
  async redirected(): Promise<boolean> {
    const { configured } = this.connection;
    const addresses = await this.connection.pushAddresses();
    return configured !== null && addresses.some(({ identity }) => identity !== configured.identity);
  }

  /**
   * Fetches the named branches, of which any may be missing; `HEAD` stands for the default one. Throws a
   * `GitError` when the forge cannot be read. Callers that wait together share one fetch, begun after they asked.
   */
  fetch(names: readonly string[], signal?: AbortSignal): Promise<Fetched> {
    if (!this.next) {
      const wanted = new Set<string>();
      const result = this.inTurn(() => {
        this.next = undefined;
        return fetchBranches(this.connection, [...wanted]);
      });
      this.next = { names: wanted, result };
    }
    for (const name of names) this.next.names.add(name);
    return unlessAborted(this.next.result, signal);
  }

  fetchAll(signal?: AbortSignal): Promise<Map<string, string>> {
    return unlessAborted(
      this.inTurn(() => fetchAllBranches(this.connection)),
      signal,
    );
  }

  /** Fetches `refs/tags/<name>` or a commit id. Throws a `GitError` when the forge does not have it. */
  fetchRevision(revision: string, signal?: AbortSignal): Promise<string | null> {
    return unlessAborted(fetchRevision(this.connection, revision), signal);
  }

  /** Downloads the LFS content of `commit`, from where the `.lfsconfig` of `trusted` says. */
  async fetchLfs(commit: string, trusted: string, signal?: AbortSignal): Promise<void> {
    await this.connection.view({ head: trusted }, (options) =>
      this.connection.lfs(['fetch', this.remote, commit], {
        ...options,
        signal: signal ?? options.signal,
      }),
    );
  }

  /** Pushes one commit of the mirror to one branch, LFS content first, and only as a fast-forward of the expected tip. */
  async push(commit: string, branch: string, options: PushOptions): Promise<PushResult> {
    // Without negotiation git sends the whole history to a forge none of whose tips it knows.
    const negotiate = Date.now() - (this.lastFetchAt ?? 0) > NEGOTIATE_AFTER_MS;
    return this.noteAccess(
      commit,
      await pushCommit(this.connection, commit, branch, { ...options, negotiate }),
    );
  }

  /** A dry run, which shows whether the runner may push at all. */
  async tryPush(commit: string): Promise<PushResult> {
    return this.noteAccess(commit, await tryPush(this.connection, commit));
  }

  /** Deletes a branch that is still at `expected`. One that is gone already counts as `pushed`. */
  async deleteBranch(branch: string, expected: string, signal?: AbortSignal): Promise<PushResult> {
    const result = await pushCommit(this.connection, null, branch, { expected, signal, negotiate: false });
    if (result.status !== 'diverged') return result;
    const now = await this.fetch([branch], signal).catch(() => null);
    return now && !now.branches.has(branch) ? { status: 'pushed' } : result;
  }

  private noteAccess(commit: string, result: PushResult): PushResult {
    if (result.status === 'refused' && result.cause === 'access')
      this.refusedPush = { commit, detail: result.detail };
    else if (result.status !== 'unreachable') this.refusedPush = null;
    return result;
  }

  private inTurn<Result>(fetch: () => Promise<Result>): Promise<Result> {
    const result = this.running.then(fetch);
    this.running = result.then(
      () => ([this.lastFetchAt, this.lastFailure, this.readRefused] = [Date.now(), null, false]),
      (error) => ([this.lastFailure, this.readRefused] = [messageOf(error), isAccessRefusal(error)]),
    );
    return result;
  }
}
