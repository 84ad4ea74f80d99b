import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { GitOptions } from '../../git/git.js';
import { copyIndex } from '../../git/plain-file.js';
import { readStored, writeStored } from '../stored-json.js';
import type { TreeFacts } from './tree-facts.js';

/** A checked-out tree that belongs to no task: one folder, which moves by one rename. */
export class LooseTree {
  /** The daemon's index. */
  readonly index: string;
  /** A copy of it, for the agent. */
  readonly agentIndex: string;

  /** `tree` lies elsewhere for the copy in a prepared spare, which never moves. */
  constructor(
    readonly folder: string,
    readonly tree = join(folder, 'tree'),
  ) {
    this.index = join(folder, 'index');
    this.agentIndex = join(folder, 'agent-index');
  }

  static empty(folder: string): LooseTree {
    mkdirSync(folder);
    return new LooseTree(folder);
  }

  get where(): GitOptions {
    return { workTree: this.tree, indexFile: this.index };
  }

  readFacts(): TreeFacts | null {
    return readStored(join(this.folder, 'facts.json'));
  }

  async copyIndexForAgent(): Promise<void> {
    rmSync(this.agentIndex, { force: true });
    await copyIndex(this.index, this.agentIndex);
  }

  /** Declares that the tree and the indexes are what `facts` say. */
  seal(facts: TreeFacts): void {
    writeStored(join(this.folder, 'facts.json'), facts);
  }
}
