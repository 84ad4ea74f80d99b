import { mkdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { Injectable } from '@nestjs/common';
import { poolFolders } from '../config/folders.js';
import { Settings } from '../config/settings.js';
import { Git } from '../git/git.js';
import { entryAt, namesIn } from '../git/plain-file.js';
import { MirrorStore } from '../mirror/mirror-store.js';
import { few } from './workspace-errors.js';
import { PUBLIC_ID, TASK_BRANCHES } from '../protocol/ids.js';

/** How the pool's files name a mirror. One inside the pool has a relative path, so the pool can move. */
export interface StoredMirror {
  readonly gitDir: string;
  readonly objectFormat: string;
}

/** Where a task folder really lies. */
export interface Location {
  readonly path: string;
  /** The daemon's own files about it. They go with it. */
  readonly stateDir: string;
  /** The folder of the prepared spare that it is part of, if any. */
  readonly spare: string | null;
}

export type TaskPlaces = Pick<PoolLayout, 'locate' | 'record' | 'open'>;

/** No public id begins so, and tools that pass over paths with a hidden folder in them do not mind it. */
const PREPARED = '_prepared';
/** A tool that copies or restores the pool may have made the link absolute. */
const LINK_TO_SPARE = new RegExp(`(?:^|/)${PREPARED}/(\\w+)/work/?$`);

export function branchOf(publicId: string): string {
  return TASK_BRANCHES + publicId;
}

export function isPublicId(text: string): boolean {
  return PUBLIC_ID.test(text);
}

/** Why the text is no public id, or null. */
export function publicIdFault(publicId: string): string | null {
  return isPublicId(publicId)
    ? null
    : `The id "${few([publicId])}" cannot name a folder and a git branch. Use up to 64 letters, digits, ".", "_" and "-", starting with a letter or a digit, with no ".." and no "." or ".lock" at the end.`;
}

/** Where things lie in the pool. An agent sees its own task folder and none of the rest. */
@Injectable()
export class PoolLayout {
  /** The folder of the runner's own mirrors. */
  readonly mirrors: string;
  private readonly configured: string;
  private real: string | undefined;

  constructor(
    private readonly git: Git,
    settings: Settings,
  ) {
    ({ root: this.configured, mirrorsDir: this.mirrors } = poolFolders(settings));
  }

  /** Made on first use. It has no link in it, so a link anywhere below it stands out. */
  get root(): string {
    if (this.real) return this.real;
    mkdirSync(this.configured, { recursive: true });
    return (this.real = realpathSync(this.configured));
  }

  get locks(): string {
    return join(this.root, '.locks');
  }

  get spares(): string {
    return join(this.root, '.spares');
  }

  get states(): string {
    return join(this.root, '.state');
  }

  get records(): string {
    return join(this.root, '.tasks');
  }

  get prepared(): string {
    return join(this.root, PREPARED);
  }

  /** Where people find a task's folder. For a task that has a prepared spare, this is a link. */
  entry(publicId: string): string {
    return join(this.root, publicId);
  }

  locate(publicId: string): Location {
    const path = this.entry(publicId);
    const name = entryAt(path)?.isSymbolicLink() && LINK_TO_SPARE.exec(readlinkSync(path))?.[1];
    return name
      ? this.inSpare(join(this.prepared, name))
      : { path, stateDir: join(this.states, publicId), spare: null };
  }

  inSpare(spare: string): Location {
    return { path: join(spare, 'work'), stateDir: join(spare, 'state'), spare };
  }

  linkTo(spare: string): string {
    return `${PREPARED}/${basename(spare)}/work`;
  }

  taskFolder(publicId: string): string {
    return this.locate(publicId).path;
  }

  /** Outlives the task folder, as the branch does. */
  record(publicId: string): string {
    return join(this.records, `${publicId}.json`);
  }

  /** The folders that could be task folders. */
  folders(): string[] {
    return namesIn(this.root).filter(
      (name) => isPublicId(name) && entryAt(this.taskFolder(name))?.isDirectory(),
    );
  }

  describe({ gitDir, objectFormat }: MirrorStore): StoredMirror {
    const inside = relative(this.configured, gitDir);
    return { gitDir: inside.startsWith('../') ? gitDir : inside, objectFormat };
  }

  open({ gitDir, objectFormat }: StoredMirror): MirrorStore {
    return new MirrorStore(this.git, resolve(this.configured, gitDir), objectFormat);
  }
}
