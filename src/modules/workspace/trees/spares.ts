import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { ifMissing } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { tidyFolder } from '../../config/pool-rules.js';
import { Settings } from '../../config/settings.js';
import { namesIn } from '../../git/plain-file.js';
import { unlessAborted } from '../../mirror/abortable.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { readStatus } from '../copy/status.js';
import { type StagingRepository, StagingRepositories } from '../staging/staging-repository.js';
import { PoolLayout } from '../pool-layout.js';
import { checkOut, moveTree, type TreeRequest } from './checkout.js';
import { LooseTree } from './loose-tree.js';
import { dropUnignored, scrub } from './scrub.js';
import type { TreeFacts } from './tree-facts.js';

export interface ReadyTree {
  /** It lies in the scratch space, and is the caller's. */
  readonly loose: LooseTree;
  readonly facts: TreeFacts;
}

/**
 * Hands out checked-out trees, and takes used ones back. A spare is whole or it is not there: all work on a tree
 * is done in the scratch space, and it goes on and off its mirror's shelf by rename. Any doubt discards it.
 */
@Injectable()
export class Spares {
  hits = 0;
  misses = 0;
  /** The trees on their way to each shelf. */
  private readonly arriving = new Map<string, Set<Promise<void>>>();
  /** The spares that this process made, and need not check. */
  private readonly vouched = new Set<string>();
  private readonly keepPaths: readonly string[];

  constructor(
    private readonly layout: PoolLayout,
    private readonly scratch: ScratchSpace,
    private readonly stagingRepositories: StagingRepositories,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.keepPaths = settings.pool.keepPaths.map(tidyFolder);
  }

  /** A tree at the commit: a spare if there is one, or else a new checkout. */
  async obtain(request: TreeRequest): Promise<ReadyTree> {
    const spare = await this.fromShelf(request);
    if (spare) this.hits++;
    else this.misses++;
    return spare ?? this.fresh(request);
  }

  /** Scrubs a used tree in the background, and moves it to `commit`. */
  recycle(store: MirrorStore, { loose, facts }: ReadyTree, commit: string): void {
    this.shelve(store, async () => {
      if (!this.settings.pool.spares) return { loose, facts: null };
      const bin = LooseTree.empty(await this.scratch.path()).folder;
      // Content that only the forge has is fetched when the tree is taken.
      const request = { commit: facts.lfs ? facts.commit : commit, keepPaths: this.keepPaths, bin };
      try {
        return {
          loose,
          facts: await this.tryOn(store, loose, (staging) => scrub(staging, loose, facts, request)),
        };
      } finally {
        this.scratch.drop(bin);
      }
    });
  }

  /** Sees to it that a spare waits at the commit. */
  async prepare(request: TreeRequest): Promise<void> {
    const shelf = this.shelfOf(request.mirror);
    if (!this.settings.pool.spares || namesIn(shelf).some((name) => name.startsWith(request.commit))) return;
    const spare = await this.fromShelf(request);
    this.shelve(request.mirror, async () => spare ?? (await this.fresh(request)));
    await this.settle();
  }

  /** Every spare's folder. */
  list(): string[] {
    const shelves = namesIn(this.layout.spares).map((name) => join(this.layout.spares, name));
    return shelves.flatMap((shelf) => namesIn(shelf).map((name) => join(shelf, name)));
  }

  async discard(spare: string): Promise<void> {
    this.vouched.delete(basename(spare));
    await this.scratch.discard(spare);
  }

  async settle(): Promise<void> {
    await Promise.all([...this.arriving.values()].flatMap((work) => [...work]));
  }

  private async fresh(request: TreeRequest): Promise<ReadyTree> {
    const loose = LooseTree.empty(await this.scratch.path());
    try {
      const facts = await this.stagingRepositories.with(request.mirror, request, (staging) =>
        checkOut(staging, loose, request),
      );
      loose.seal(facts);
      return { loose, facts };
    } catch (error) {
      await this.scratch.discard(loose.folder);
      throw error;
    }
  }

  private async fromShelf(request: TreeRequest): Promise<ReadyTree | null> {
    if (!this.settings.pool.spares) return null;
    const shelf = this.shelfOf(request.mirror);
    for (;;) {
      const names = namesIn(shelf);
      const name = names.find((candidate) => candidate.startsWith(request.commit)) ?? names[0];
      const arriving = [...(this.arriving.get(shelf) ?? [])];
      if (name) {
        const folder = await this.scratch.take(join(shelf, name)).catch(ifMissing);
        if (folder) return this.bringTo(request, new LooseTree(folder), this.vouched.delete(name));
      } else if (arriving.length > 0) await unlessAborted(Promise.race(arriving), request.signal);
      else return null;
    }
  }

  private async bringTo(request: TreeRequest, loose: LooseTree, vouched: boolean): Promise<ReadyTree | null> {
    const found = vouched
      ? loose.readFacts()
      : await this.tryOn(request.mirror, loose, (staging) => this.verify(staging, loose));
    const move = async (staging: StagingRepository, from: TreeFacts): Promise<TreeFacts> =>
      dropUnignored(staging, loose, await moveTree(staging, loose, from, request), join(loose.folder, 'bin'));
    const facts =
      !found || found.commit === request.commit
        ? found
        : await this.tryOn(request.mirror, loose, (staging) => move(staging, found));
    if (facts) return { loose, facts };
    await this.scratch.discard(loose.folder);
    return null;
  }

  /** A spare that an earlier process left may have met a power cut, a cleaner of old files, or other settings. */
  private async verify(staging: StagingRepository, loose: LooseTree): Promise<TreeFacts> {
    const facts = loose.readFacts();
    if (facts?.ciphers === undefined) throw new Error('It has no record, or that of an earlier release.');
    const { changed, deleted, ignored, nested, unreadable } = await readStatus(
      staging,
      loose.where,
      facts.commit,
    );
    const allowed = this.keepPaths.length > 0 ? facts.kept : [];
    const extra = ignored.filter((path) => !allowed.includes(path.replace(/\/$/, '')));
    if ([changed, deleted, nested, unreadable, extra].some((paths) => paths.length > 0))
      throw new Error('It has been changed.');
    await loose.copyIndexForAgent();
    return facts;
  }

  private async tryOn(
    store: MirrorStore,
    loose: LooseTree,
    work: (staging: StagingRepository) => Promise<TreeFacts>,
  ): Promise<TreeFacts | null> {
    try {
      const facts = await this.stagingRepositories.with(store, {}, work);
      loose.seal(facts);
      return facts;
    } catch (err) {
      this.log.debug('A spare was discarded', { err });
      return null;
    }
  }

  private shelve(
    store: MirrorStore,
    make: () => Promise<{ loose: LooseTree; facts: TreeFacts | null }>,
  ): void {
    const shelf = this.shelfOf(store);
    const arriving = this.arriving.get(shelf) ?? new Set();
    const work = make()
      .then(({ loose, facts }) => {
        if (!facts || namesIn(shelf).length >= this.settings.runner.concurrency)
          return this.scratch.discard(loose.folder);
        const name = `${facts.commit}-${randomUUID()}`;
        mkdirSync(shelf, { recursive: true });
        renameSync(loose.folder, join(shelf, name));
        return void this.vouched.add(name);
      })
      .catch((err: unknown) => this.log.debug('No spare was made', { err }))
      .finally(() => arriving.delete(work));
    this.arriving.set(shelf, arriving.add(work));
  }

  private shelfOf(store: MirrorStore): string {
    const key = createHash('sha256').update(this.layout.describe(store).gitDir).digest('hex').slice(0, 16);
    return join(this.layout.spares, key);
  }
}
