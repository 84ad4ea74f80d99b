import { createHash } from 'node:crypto';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt, namesIn } from '../../git/plain-file.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import type { ContainedProcesses } from '../../process/contained-processes.js';
import type { StoredMirror } from '../pool-layout.js';
import type { TreeFacts } from '../trees/tree-facts.js';
import { PrivateRepository } from './private-repository.js';
import { isRealFolder } from './real-folders.js';

export const REPOSITORIES = '.repositories';

export interface CopyState extends TreeFacts {
  readonly kind: 'task' | 'neighbour' | 'submodule';
  readonly name: string;
  /** Relative to the task folder. */
  readonly path: string;
  readonly mirror: StoredMirror;
  /** A submodule's `ignore` in `.gitmodules`. */
  readonly ignore?: string;
  /** False for a tree that the daemon did not check out itself. */
  readonly recyclable: boolean;
}

/** What a copy knows of its task folder. */
export interface CopyHolder {
  readonly publicId: string;
  readonly path: string;
  readonly stateDir: string;
  readonly processes?: AgentProcesses;
  strays(): string[];
}

/** Starts a program as the agent is started, in its sandbox. */
export type AgentProcesses = Pick<ContainedProcesses, 'run'>;

/** The name of a copy's private repository, and of the daemon's folder about it. */
export function slotOf({ kind, path }: Pick<CopyState, 'kind' | 'path'>): string {
  return kind === 'task' ? 'task' : createHash('sha256').update(path).digest('hex').slice(0, 12);
}

/** One tree in a task folder: the task's own, a neighbour or a submodule. */
export class Copy {
  readonly path: string;
  readonly stateDir: string;
  /** The daemon's index of `state.commit`. It never changes while the tree is in the task folder. */
  readonly index: string;
  readonly repository: PrivateRepository;
  /** The objects that an enciphering filter has made in this run; null until a file with such a filter is met. */
  enciphered: Set<string> | null = null;
  /** It is a submodule with changes that `.gitmodules` says to ignore. */
  hasIgnoredChanges = false;
  private handedOut: string | undefined;

  constructor(
    readonly taskFolder: CopyHolder,
    readonly state: CopyState,
    readonly store: MirrorStore,
  ) {
    this.path = join(taskFolder.path, state.path);
    this.stateDir = join(taskFolder.stateDir, slotOf(state));
    this.index = join(this.stateDir, 'index');
    this.repository = new PrivateRepository(
      join(taskFolder.path, REPOSITORIES, `${slotOf(state)}.git`),
      join(this.stateDir, 'tags'),
    );
  }

  /** The tree is moved in last and moved out first, so one that is there is whole. */
  get present(): boolean {
    if (!isRealFolder(this.path)) return false;
    const { kind } = this.state;
    // A submodule's folder is also there while it is empty, and after its files have been made the parent's own.
    return (
      kind === 'task' ||
      !!entryAt(join(this.path, '.git')) ||
      (kind === 'neighbour' && namesIn(this.path).length > 0)
    );
  }

  /** Whether the agent's index is still the copy of the daemon's that it was given. */
  get indexUntouched(): boolean {
    return this.handedOut === this.indexSignature();
  }

  handOutIndex(file: string): void {
    renameSync(file, this.repository.index);
    this.trustIndex();
  }

  /** For a copy that has been read anew since its index was handed out, with nothing run in it. */
  trustIndex(): void {
    this.handedOut = this.indexSignature();
  }

  private indexSignature(): string {
    const stats = entryAt(this.repository.index);
    return `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`;
  }
}
