import { existsSync } from 'node:fs';
import type { RepositorySource } from '../config/profile.js';
import type { Mirror } from './mirror.js';
import { RemoteAddress } from './remote-address.js';

/** The latest try to open a source's mirror. */
export interface MirrorEntry {
  readonly source: RepositorySource;
  readonly opening: Promise<Mirror>;
  readonly begunAt: number;
  /** Whether the try has ended, one way or the other. */
  opened?: boolean;
  mirror?: Mirror;
  /** Why it could not be opened. It stands until a new try has succeeded. */
  failure?: string;
}

export function addressOf(source: RepositorySource): RemoteAddress {
  return new RemoteAddress(source.kind === 'forge' ? source.url : source.path);
}

export function isBroken({ failure, mirror }: MirrorEntry): boolean {
  return failure !== undefined || (mirror !== undefined && !existsSync(mirror.objectsDir));
}
