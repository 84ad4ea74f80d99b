import type { Generated, Kysely } from 'kysely';
import { utcTime } from '../clock.js';
import { pick } from '../http/json.js';
import { isFinished, queueRank } from '../tasks/task-state.js';
import { INTERNAL, type Records, type StoredTask } from './records.js';

const PHRASE_CHARACTERS = 2000;

/** A long description is searched for a phrase in its start, and for a word anywhere. */
function searchedText({ publicId, title, description }: Records['tasks']): string {
  const words = description.length > PHRASE_CHARACTERS ? new Set(description.split(/\s+/)) : [];
  return [publicId, title, description.slice(0, PHRASE_CHARACTERS), ...words].join(' ').toLowerCase();
}

function copy<Key extends string>(
  ...keys: Key[]
): <Item extends Record<Key, unknown>>(item: Item) => Pick<Item, Key> {
  return (item) => pick(item, ...keys);
}

/** A record is stored whole, as JSON. These columns are derived from it, for filters and indexes. */
export const COLUMNS = {
  principals: () => ({}),
  apiKeys: copy('principalId', 'slot'),
  users: ({ name, removedAt }: Records['users']) => ({ activeName: removedAt ? null : name.toLowerCase() }),
  audit: copy('actorId', 'taskId'),
  schedules: copy('name', 'nextAt'),
  stoppages: () => ({}),
  agents: copy('key'),
  agentRevisions: () => ({}),
  sessions: ({ principalId, status, expiresAt }: Records['sessions']) => ({
    status,
    expiresAt,
    activeFor: status === 'active' ? principalId : null,
  }),
  runnerReports: copy('updatedAt'),
  taskTypes: copy('key', 'version'),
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
    repository: task[INTERNAL].repository?.name.toLowerCase() ?? null,
    queueRank: queueRank(task),
    startsAt: utcTime(task.startDate),
    updatedAt: task.updatedAt,
    purgeableSince: isFinished(task) ? task.updatedAt : null,
    search: searchedText(task),
  }),
  comments: copy('taskId'),
  claims: ({ sessionId, holderId, status, expiresAt }: Records['claims']) => ({
    sessionId,
    activeUntil: status === 'active' ? expiresAt : null,
    activeFor: status === 'active' ? holderId : null,
  }),
  runs: copy('taskId', 'claimId', 'principalId', 'status', 'startedAt'),
  checkpoints: copy('runId', 'taskId'),
  actions: copy('runId'),
  controlMessages: copy('runId', 'status'),
  artifacts: (artifact: Records['artifacts']) => ({
    ...pick(artifact, 'taskId', 'runId', 'workspaceId', 'type'),
    purgeableSince:
      artifact.type === 'transcript' && artifact[INTERNAL].inlineBytes > 0 ? artifact.createdAt : null,
  }),
  artifactBodies: () => ({}),
  uploads: ({ used, usableUntil }: Records['uploads']) => ({ expiresAt: used ? null : usableUntil }),
  verifications: copy('taskId', 'nextCheckAt'),
  approvals: ({ taskId, status, gate }: Records['approvals']) => ({
    taskId,
    status,
    gatedTaskId: gate && status === 'pending' ? taskId : null,
  }),
  skills: copy('name', 'version'),
  invocations: copy('skillId', 'runId', 'idempotencyKey', 'status', 'availableAt', 'leaseExpiresAt'),
  forgeLinks: ({ repository, active, pullRequest }: Records['forgeLinks']) => ({
    activeIn: active ? repository : null,
    pullRequestKey: pullRequest && `${repository}#${pullRequest.number}`,
  }),
  issueClaims: () => ({}),
  forgeCursors: () => ({}),
} satisfies { [Name in keyof Records]: (record: Records[Name]) => object };

type Derived<Name extends keyof Records> = ReturnType<(typeof COLUMNS)[Name]>;

export type Columns<Name extends keyof Records> = { id: string } & {
  [Key in keyof Derived<Name>]: Key extends keyof Records[Name] ? Records[Name][Key] : Derived<Name>[Key];
};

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
  idempotencyKeys: { key: string; fingerprint: string; expiresAt: string; status: number; body: string };
  uploadChunks: { uploadId: string; position: number; bytes: Buffer };
  outbox: {
    serial: Generated<number>;
    kind: string;
    key: string;
    payload: string;
    /** Changes when the message is replaced. */
    revision: string;
    dueAt: string;
    failures: number;
    createdAt: string;
  };
  jobLeases: { name: string; holder: string; expiresAt: string };
  predecessors: { taskId: string; predecessorId: string };
  conversations: {
    serial: Generated<number>;
    runId: string;
    end: number;
    entries: string;
    createdAt: string;
  };
  counters: { name: string; value: number };
};

export type Sql = Kysely<Schema>;
