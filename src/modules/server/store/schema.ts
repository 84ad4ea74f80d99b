import type { Generated, Kysely } from 'kysely';
import { isFinished, isUnderVerification, PRIORITIES } from '../tasks/task-state.js';
import { INTERNAL, type Records, type StoredTask } from './records.js';

const SEARCHED_CHARACTERS = 2000;

function fields<Item, Key extends keyof Item>(...keys: Key[]): (item: Item) => Pick<Item, Key> {
  return (item) => Object.fromEntries(keys.map((key) => [key, item[key]])) as Pick<Item, Key>;
}

const of = <Name extends keyof Records>() => ({
  copy: <Key extends keyof Records[Name]>(...keys: Key[]) => fields<Records[Name], Key>(...keys),
});

/** Null takes a task out of the queue's index. Blocked tasks come last, so that they never hide work. */
function queueRank(task: StoredTask): number | null {
  if (isFinished(task) || task.activeClaimId || isUnderVerification(task)) return null;
  return (
    PRIORITIES.indexOf(task.priority) + (task.systemStatusCategory === 'blocked' ? PRIORITIES.length : 0)
  );
}

/** A record is stored whole, as JSON. These columns are derived from it, for filters and indexes. */
export const COLUMNS = {
  principals: () => ({}),
  apiKeys: of<'apiKeys'>().copy('principalId', 'slot'),
  agents: of<'agents'>().copy('key'),
  agentRevisions: () => ({}),
  sessions: of<'sessions'>().copy('principalId', 'status', 'expiresAt'),
  runnerReports: of<'runnerReports'>().copy('updatedAt'),
  taskTypes: of<'taskTypes'>().copy('key', 'version'),
  tasks: (task: StoredTask) => ({
    publicId: task.publicId,
    status: task.status,
    systemStatusCategory: task.systemStatusCategory,
    verificationStatus: task.verification?.status ?? null,
    typeKey: task.typeKey,
    priority: task.priority,
    ownerId: task.ownerId,
    assigneeId: task.assigneeId,
    workspaceId: task.workspaceId,
    reservedFor: task[INTERNAL].reservedFor,
    queueRank: queueRank(task),
    updatedAt: task.updatedAt,
    search: `${task.publicId} ${task.title} ${task.description.slice(0, SEARCHED_CHARACTERS)}`.toLowerCase(),
  }),
  comments: of<'comments'>().copy('taskId'),
  claims: of<'claims'>().copy('sessionId', 'holderId', 'status', 'expiresAt'),
  runs: of<'runs'>().copy('taskId', 'claimId', 'principalId', 'status', 'startedAt'),
  checkpoints: of<'checkpoints'>().copy('runId', 'taskId'),
  actions: of<'actions'>().copy('runId'),
  controlMessages: of<'controlMessages'>().copy('runId', 'status'),
  artifacts: of<'artifacts'>().copy('taskId', 'runId', 'workspaceId', 'type'),
  artifactBodies: () => ({}),
  uploads: ({ used, usableUntil }: Records['uploads']) => ({ expiresAt: used ? null : usableUntil }),
  verifications: of<'verifications'>().copy('taskId', 'nextCheckAt'),
  approvals: of<'approvals'>().copy('taskId', 'status'),
  skills: of<'skills'>().copy('name', 'version'),
  invocations: of<'invocations'>().copy(
    'skillId',
    'idempotencyKey',
    'status',
    'availableAt',
    'leaseExpiresAt',
  ),
} satisfies { [Name in keyof Records]: (record: Records[Name]) => object };

export type Columns<Name extends keyof Records> = ReturnType<(typeof COLUMNS)[Name]> & { id: string };

export interface RecordRow {
  /** Rises with each insert, and orders every list. */
  serial: Generated<number>;
  /** JSON of the record's `INTERNAL` part. */
  internal: string | null;
  /** JSON of the record. */
  record: string;
}

/** Times are ISO 8601 text in UTC, which sorts the same in both databases. */
export type Schema = { [Name in keyof Records]: RecordRow & Columns<Name> } & {
  events: {
    serial: Generated<number>;
    type: string;
    entityType: string;
    entityId: string;
    actorId: string | null;
    workspaceId: string | null;
    occurredAt: string;
    record: string;
  };
  idempotencyKeys: { key: string; fingerprint: string; createdAt: string; status: number; body: string };
  uploadChunks: { uploadId: string; position: number; bytes: Buffer };
  counters: { name: string; value: number };
};

export type Sql = Kysely<Schema>;
