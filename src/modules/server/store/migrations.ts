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

/** The days of a task that is finished already start now, so that an upgrade deletes nothing. */
const retention: Migration = (types) => [
  `alter table "tasks" add column "purgeableSince" ${types.text}`,
  `update "tasks" set "purgeableSince" = '${new Date().toISOString()}'
    where "systemStatusCategory" in ('terminal_success', 'terminal_cancelled')`,
  index('tasks', 'purgeableSince', { present: 'purgeableSince' }),
];

const latestChanges: Migration = () => [index('tasks', 'systemStatusCategory updatedAt serial')];

/** A released migration never changes; the next one is added to the end. */
const MIGRATIONS: readonly Migration[] = [
  first,
  outbox,
  forges,
  team,
  repositories,
  conversations,
  retention,
  latestChanges,
];

/** Every table of a database in that format. */
export function tablesIn(format: number): string[] {
  const statements = MIGRATIONS.slice(0, format).flatMap((migration) =>
    migration({ serial: '', text: '', bytes: '' }),
  );
  return [
    'counters',
    ...statements.flatMap((statement) => /^create table "(\w+)"/.exec(statement)?.[1] ?? []),
  ];
}

/** The number of migrations that the database has had. */
export async function formatOf(connection: Sql, engine: Engine): Promise<number> {
  if (!(await engine.hasTable(connection, 'counters'))) return 0;
  const found = await connection
    .selectFrom('counters')
    .select('value')
    .where('name', '=', 'schema')
    .executeTakeFirst();
  return found?.value ?? 0;
}

export function refuseNewer(noun: string, format: number): void {
  if (format <= MIGRATIONS.length) return;
  throw new SettingsError(
    `The ${noun} has format ${format}, and this version knows formats up to ${MIGRATIONS.length}. Upgrade control-plane-agent.`,
  );
}

/** Brings the database to this version. It is one transaction, so a crash or a second server does no harm. */
export async function migrate(transaction: Sql, engine: Engine, format = MIGRATIONS.length): Promise<void> {
  await engine.acquireLock(transaction, 'start-up');
  const version = await formatOf(transaction, engine);
  if (version === format) return;
  refuseNewer('database', version);
  await sql`create table if not exists counters (name text primary key, value bigint not null)`.execute(
    transaction,
  );
  for (const statement of MIGRATIONS.slice(version, format).flatMap((migration) => migration(engine.types))) {
    await sql.raw(statement).execute(transaction);
  }
  await transaction
    .insertInto('counters')
    .values({ name: 'schema', value: format })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value: format }))
    .execute();
}
