import { Injectable } from '@nestjs/common';
import type { RepositoryConfig } from '../config/profile.js';
import type { Readiness } from '../config/readiness.js';
import type { AcquireRequest, OwedPush, PoolMetrics, ReleaseOutcome, Workspace } from './workspace.js';

@Injectable()
export class WorkspacePool {
  /** Throws `repository_unknown`. */
  declare readonly repositoryFor: (customFields: Readonly<Record<string, unknown>>) => RepositoryConfig;
  declare readonly acquire: (request: AcquireRequest) => Promise<Workspace>;
  /** Never throws. */
  declare readonly release: (workspace: Workspace, outcome: ReleaseOutcome) => Promise<void>;
  /** Whether the task has a container on this disk. */
  declare readonly has: (publicId: string) => boolean;
  declare readonly owed: (publicId: string) => OwedPush | null;
  /** Every push owed, by public id. */
  declare readonly allOwed: () => ReadonlyMap<string, OwedPush>;
  declare readonly dropOwed: (publicId: string) => Promise<void>;
  /** Frees what it can before it answers no. */
  declare readonly hasRoom: () => Promise<boolean>;
  declare readonly lockReadiness: () => Readiness;
  declare readonly diskReadiness: () => Readiness;
  declare readonly metrics: () => PoolMetrics;
}
