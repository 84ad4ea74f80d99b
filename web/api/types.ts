import type { RunStatus } from '../../src/modules/protocol/runs';

export type * from '../../src/modules/protocol/approvals';
export type * from '../../src/modules/protocol/artifacts';
export type * from '../../src/modules/protocol/common';
export type { BaseStanding, LineComment } from '../../src/modules/protocol/ext';
export type { RepositoryView } from '../../src/modules/protocol/routing';
export type * from '../../src/modules/protocol/runs';
export type * from '../../src/modules/protocol/tasks';
export type * from '../../src/modules/server/console/diff-views';
export type * from '../../src/modules/server/console/views';

export type Outcome = RunStatus | 'blocked';
