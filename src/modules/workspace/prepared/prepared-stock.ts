import { Injectable } from '@nestjs/common';
import { hasCode } from '../../errors/errors.js';
import { type Base, lastBase, resolveBase } from '../../mirror/base.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import type { SetupPlan, SpareOrder } from '../workspace-types.js';
import { Arrivals } from './arrivals.js';
import { Preparer } from './preparer.js';
import { isOutdated } from './prepared-spare.js';
import { Returns } from './returns.js';
import { Shelf } from './shelf.js';

const FETCH_MS = 30_000;

interface Watch {
  /** `plan` comes from its runner file. */
  base?: Pick<Base, 'commit' | 'branch'>;
  plan?: SetupPlan | null;
  fetchedAt: number;
  /** The spares whose neighbours have been looked at since that fetch. */
  readonly pinsSeen: Set<string>;
}

export interface Demand {
  /** How many spares should wait. */
  readonly wanted: number;
  /** Whether to ask the forge where the base is. While tasks run, their own fetches tell. */
  readonly isIdle: boolean;
  readonly signal: AbortSignal;
}

/** Keeps a repository's prepared spares at its base, and enough of them. */
@Injectable()
export class PreparedStock {
  private readonly watches = new Map<string, Watch>();

  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly shelf: Shelf,
    private readonly arrivals: Arrivals,
    private readonly returns: Returns,
    private readonly preparer: Preparer,
  ) {}

  /** Does the one most needed thing. When there is none, it starts no process. */
  async tend(order: SpareOrder, { wanted, isIdle, signal }: Demand): Promise<void> {
    const { source, baseRef: ref } = order.repository;
    const mirror = await this.mirrors.open(source, signal);
    const key = this.shelf.keyOf(mirror, order.repository);
    const watch = this.watches.get(key) ?? { fetchedAt: 0, pinsSeen: new Set() };
    this.watches.set(key, watch);
    if (watch.plan && isIdle && Date.now() - watch.fetchedAt > FETCH_MS) {
      watch.fetchedAt = Date.now();
      watch.pinsSeen.clear();
      await resolveBase(mirror, { ref, signal });
    }
    // A tag or a commit stays where it is, and only git can look one up.
    const base = watch.base?.branch === null ? watch.base : await lastBase(mirror, { ref });
    if (!base) throw new Error('The base has yet to be fetched.');
    if (base.commit !== watch.base?.commit) {
      const plan = await order
        .setupAhead((path) => mirror.readFile(base.commit, path))
        .catch((error: unknown) =>
          hasCode(error, 'runner_config_invalid') ? null : Promise.reject(error as Error),
        );
      Object.assign(watch, { base, plan });
      // The base may be as old as the last process, and is fetched first.
      if (plan && isIdle && watch.fetchedAt === 0) return this.tend(order, { wanted, isIdle, signal });
    }

    const { plan, pinsSeen } = watch;
    const waiting = this.shelf.waiting(key);
    const unwanted = waiting.find(({ record }) => record.command !== plan?.command || isOutdated(record));
    if (unwanted) return this.shelf.discardIfWaiting(unwanted.spare);
    if (!plan) return;
    const unchecked = waiting.find(({ spare }) => !this.returns.isVouched(spare));
    if (unchecked) return this.returns.verify(unchecked.spare);
    const stale =
      waiting.find(({ record }) => record.lost.length > 0 || record.commit !== base.commit) ??
      waiting.find(({ spare, record }) => isIdle && record.pins && !pinsSeen.has(spare.name));
    if (!stale && waiting.length + this.arrivals.count(key) >= wanted) return;
    const spare = await this.preparer.prepare({ order, key, mirror, base, plan, signal }, stale);
    if (spare) pinsSeen.add(spare.name);
  }
}
