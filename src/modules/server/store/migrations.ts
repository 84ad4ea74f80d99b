import { sql } from 'kysely';
import { SettingsError } from '../../errors/errors.js';
import type { Engine } from './engine.js';
import type { Sql } from './schema.js';

type Migration = (types: Engine['types']) => string[];

/** In this notation `a b:integer` is a text column and an integer one. */
function table(name: string, columns: string, { text }: Engine['types'], key = ''): string {
  const definitions = columns.split(/\s+/).map((column) => {
    const [columnName, type = text] = column.split(':');
    return `"${columnName}" ${type}`;
  });
  return `create table "${name}" (${[key, ...definitions].filter(Boolean).join(', ')})`;
}

/** With `present`, only rows that have a value in that column are indexed. */
function index(tableName: string, columns: string, { unique = false, present = '' } = {}): string {
  const names = columns.split(' ');
  const quoted = names.map((name) => `"${name}"`);
  return `create ${unique ? 'unique ' : ''}index "${[tableName, ...names].join('_')}"
    on "${tableName}" (${quoted.join(', ')})${present && ` where "${present}" is not null`}`;
}

const serial = (types: Engine['types']): string => `"serial" ${types.serial} primary key`;

/** Makes tables of records. Each of `lists` gets an index that serves "the newest with this value". */
const recordTables =
  (types: Engine['types']) =>
  (name: string, columns = '', lists: string[] = []): string[] => [
    table(name, `id ${columns} internal record`, types, serial(types)),
    index(name, 'id', { unique: true }),
    ...lists.map((column) => index(name, `${column} serial`, { present: column })),
  ];

const first: Migration = (types) => {
  const records = recordTables(types);
  return [
    ...records('principals'),
    ...records('apiKeys', 'principalId slot'),
    ...records('agents', 'key'),
    index('agents', 'key', { unique: true }),
    ...records('agentRevisions'),
    ...records('sessions', 'status expiresAt activeFor', ['activeFor']),
    index('sessions', 'status expiresAt'),
    ...records('runnerReports', 'updatedAt'),
    ...records('taskTypes', 'key version:integer'),
    index('taskTypes', 'key version', { unique: true }),
    ...records(
      'tasks',
      `publicId status systemStatusCategory verificationStatus typeKey priority ownerId assigneeId
       workspaceId reservedFor queueRank:integer updatedAt search`,
      [
        'status',
        'systemStatusCategory',
        'verificationStatus',
        'typeKey',
        'priority',
        'ownerId',
        'assigneeId',
        'workspaceId',
        'queueRank',
      ],
    ),
    index('tasks', 'publicId', { unique: true }),
    index('tasks', 'assigneeId queueRank serial', { present: 'queueRank' }),
    ...records('comments', 'taskId', ['taskId']),
    ...records('claims', 'sessionId activeUntil activeFor', ['activeUntil', 'activeFor']),
    ...records('runs', 'taskId claimId principalId status startedAt', [
      'taskId',
      'claimId',
      'principalId',
      'status',
      'startedAt',
    ]),
    ...records('checkpoints', 'runId taskId', ['runId', 'taskId']),
    ...records('actions', 'runId', ['runId']),
    ...records('controlMessages', 'runId status', ['runId']),
    ...records('artifacts', 'taskId runId workspaceId type purgeableSince', [
      'taskId',
      'runId',
      'workspaceId',
      'type',
      'purgeableSince',
    ]),
    ...records('artifactBodies'),
    ...records('uploads', 'expiresAt', ['expiresAt']),
    table('uploadChunks', `uploadId position:integer bytes:${types.bytes}`, types),
    index('uploadChunks', 'uploadId position', { unique: true }),
    ...records('verifications', 'taskId nextCheckAt', ['taskId', 'nextCheckAt']),
    ...records('approvals', 'taskId status gatedTaskId', ['taskId', 'status', 'gatedTaskId']),
    ...records('skills', 'name version'),
    index('skills', 'name version', { unique: true }),
    ...records('invocations', 'skillId runId idempotencyKey status availableAt leaseExpiresAt', [
      'runId',
      'status',
      'leaseExpiresAt',
    ]),
    index('invocations', 'idempotencyKey skillId', { unique: true, present: 'idempotencyKey' }),
    table('events', 'type entityType entityId actorId workspaceId occurredAt record', types, serial(types)),
    index('events', 'entityId serial'),
    table('idempotencyKeys', 'key fingerprint expiresAt status:integer body', types),
    index('idempotencyKeys', 'key', { unique: true }),
    index('idempotencyKeys', 'expiresAt'),
  ];
};

const outbox: Migration = (types) => [
  table('outbox', 'kind key payload revision dueAt failures:integer createdAt', types, serial(types)),
  index('outbox', 'kind key', { unique: true }),
  index('outbox', 'kind dueAt serial'),
  table('jobLeases', 'name holder expiresAt', types),
  index('jobLeases', 'name', { unique: true }),
];

const forges: Migration = (types) => {
  const records = recordTables(types);
  return [
    ...records('forgeLinks', 'activeIn pullRequestKey', ['activeIn', 'pullRequestKey']),
    ...records('issueClaims'),
    ...records('forgeCursors'),
  ];
};

const team: Migration = (types) => {
  const records = recordTables(types);
  return [
    ...records('users', 'activeName'),
    index('users', 'activeName', { unique: true, present: 'activeName' }),
    ...records('audit', 'actorId taskId', ['actorId', 'taskId']),
    ...records('schedules', 'name nextAt', ['nextAt']),
    index('schedules', 'name', { unique: true }),
    ...records('stoppages'),
    table('predecessors', 'taskId predecessorId', types),
    index('predecessors', 'taskId predecessorId', { unique: true }),
    `alter table "tasks" add column "startsAt" ${types.text}`,
  ];
};

const repositories: Migration = (types) => [
  `alter table "tasks" add column "repository" ${types.text}`,
  index('tasks', 'repository serial', { present: 'repository' }),
];

const conversations: Migration = (types) => [
  table('conversations', 'runId end:integer entries createdAt', types, serial(types)),
  index('conversations', 'runId end', { unique: true }),
  index('conversations', 'createdAt'),
];

/** A released migration never changes; the next one is added to the end. */
const MIGRATIONS: readonly Migration[] = [first, outbox, forges, team, repositories, conversations];

/** Brings the database to this version. It is one transaction, so a crash or a second server does no harm. */
export async function migrate(transaction: Sql, engine: Engine): Promise<void> {
  await engine.acquireLock(transaction, 'start-up');
  await sql`create table if not exists counters (name text primary key, value bigint not null)`.execute(
    transaction,
  );
  const found = await transaction
    .selectFrom('counters')
    .select('value')
    .where('name', '=', 'schema')
    .executeTakeFirst();
  const version = found?.value ?? 0;
  if (version === MIGRATIONS.length) return;
  if (version > MIGRATIONS.length) {
    throw new SettingsError(
      `The database has format ${version}, and this version knows formats up to ${MIGRATIONS.length}. Upgrade control-plane-agent.`,
    );
  }
  for (const statement of MIGRATIONS.slice(version).flatMap((migration) => migration(engine.types))) {
    await sql.raw(statement).execute(transaction);
  }
  await transaction
    .insertInto('counters')
    .values({ name: 'schema', value: MIGRATIONS.length })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value: MIGRATIONS.length }))
    .execute();
}
