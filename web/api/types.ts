import type { RunStatus } from '../../src/modules/control-plane/protocol/runs';

export type * from '../../src/modules/control-plane/protocol/approvals';
export type * from '../../src/modules/control-plane/protocol/artifacts';
export type * from '../../src/modules/control-plane/protocol/common';
export type * from '../../src/modules/control-plane/protocol/runs';
export type * from '../../src/modules/control-plane/protocol/tasks';
export type * from '../../src/modules/server/console/views';

export type Outcome = RunStatus | 'blocked';
