import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { RUNNER_FILE } from '../config/read-runner-file.js';
import type { CommitSection } from '../config/runner-file.js';
import { hasCode } from '../errors/errors.js';
import type { MirrorStore } from '../mirror/mirror-store.js';
import type { TaskFolder } from '../workspace/task-folder/task-folder.js';

const NONE: CommitSection = { squash: false };

/** The `commit` section of `.agents/runner.yaml`. */
@Injectable()
export class CommitRules {
  private readonly byCommit = new LRUCache<string, CommitSection>({ max: 100 });

  /** A forge applies today's rules, so today's base counts. While its file is broken, the fork point's does. */
  async of({ store, record }: TaskFolder): Promise<CommitSection> {
    return (await this.at(store, record.base)) ?? (await this.at(store, record.forkPoint)) ?? NONE;
  }

  /** Null when the file is broken at that commit. */
  async at(store: MirrorStore, commit: string): Promise<CommitSection | null> {
    try {
      const rules = this.byCommit.get(commit) ?? (await read(store, commit));
      this.byCommit.set(commit, rules);
      return rules;
    } catch (error) {
      if (hasCode(error, 'runner_config_invalid', 'file_too_large')) return null;
      throw error;
    }
  }
}

async function read(store: MirrorStore, commit: string): Promise<CommitSection> {
  const bytes = await store.readFile(commit, RUNNER_FILE);
  if (!bytes) return NONE;
  const { parseRunnerFile } = await import('../config/runner-file.js');
  return parseRunnerFile(new TextDecoder().decode(bytes)).commit ?? NONE;
}
