import type { RunStatus } from '../../src/modules/protocol/runs';

export type * from '../../src/modules/protocol/approvals';
export type * from '../../src/modules/protocol/artifacts';
export type * from '../../src/modules/protocol/common';
export type { Conversation } from '../../src/modules/protocol/conversation';
export type { BaseStanding, ForgeStanding, LineComment } from '../../src/modules/protocol/ext';
export type { TaskEditBody } from '../../src/modules/protocol/hands-on';
export type { RepositoryView } from '../../src/modules/protocol/routing';
export type * from '../../src/modules/protocol/runs';
export type { Delivery } from '../../src/modules/protocol/steering';
export type * from '../../src/modules/protocol/tasks';
export type * from '../../src/modules/protocol/team';
export type * from '../../src/modules/server/console/diff-views';
export type * from '../../src/modules/server/console/views';

export type Outcome = RunStatus | 'blocked';
