import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { readRunnerFile } from '../config/read-runner-file.js';
import type { CommitSection } from '../config/runner-file.js';
import { hasCode } from '../errors/errors.js';
import type { MirrorStore } from '../mirror/mirror-store.js';
import type { ReadBaseFile } from '../workspace/workspace-types.js';
import type { Workspace } from '../workspace/workspace.js';

const NONE: CommitSection = { squash: false };

/** The `commit` section of `.agents/runner.yaml`. */
@Injectable()
export class CommitRules {
  private readonly byCommit = new LRUCache<string, CommitSection>({ max: 100 });

  /** A forge applies today's rules, so today's base counts. While its file is broken, the fork point's does. */
  async of({ mirror, branchState, runnerFileRevision, readBaseFile }: Workspace): Promise<CommitSection> {
    const { base, forkPoint } = branchState;
    const reader = base === runnerFileRevision ? readBaseFile : undefined;
    return (await this.at(mirror, base, reader)) ?? (await this.at(mirror, forkPoint)) ?? NONE;
  }

  /** Null when the file is broken at that commit. */
  async at(
    store: MirrorStore,
    commit: string,
    read: ReadBaseFile = (path) => store.readFile(commit, path),
  ): Promise<CommitSection | null> {
    try {
      const rules = this.byCommit.get(commit) ?? (await readRunnerFile(read))?.commit ?? NONE;
      this.byCommit.set(commit, rules);
      return rules;
    } catch (error) {
      if (hasCode(error, 'runner_config_invalid')) return null;
      throw error;
    }
  }
}
