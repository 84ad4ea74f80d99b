import { randomUUID } from 'node:crypto';

export type Row = Record<string, any>;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    readonly details: Row = {},
  ) {
    super(code);
  }
}

export function refuseIf(condition: unknown, status: number, code: string, details?: Row) {
  if (condition) throw new Refusal(status, code, details);
}

export const nulls = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, null]));
export const pick = (row: Row, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, row[name]]));

/** Statuses are a tenant's own, so none here has the name that it has in the default type. */
export const CATEGORIES: Record<string, string> = {
  someday: 'backlog',
  ready: 'active',
  doing: 'active',
  stuck: 'blocked',
  shipped: 'terminal_success',
  dropped: 'terminal_cancelled',
};
export const STATUSES = Object.entries(CATEGORIES).map(([key, category]) => ({
  key,
  displayName: key,
  category,
}));

const KINDS = [
  'session',
  'type',
  'task',
  'comment',
  'claim',
  'run',
  'checkpoint',
  'action',
  'message',
  'artifact',
  'verification',
  'approval',
  'skill',
  'invocation',
] as const;
export type Kind = (typeof KINDS)[number];

/** All that the scripted server remembers, oldest first, in the shapes in which it answers. */
export class Records {
  /** Tasks that another run has launched. */
  readonly childTasks = new Set<string>();
  readonly tenantId = randomUUID();
  readonly principals = { runner: randomUUID(), operator: randomUUID() };
  readonly rows = Object.fromEntries(KINDS.map((kind) => [kind, []])) as unknown as Record<Kind, Row[]>;
  readonly contents = new Map<string, string>();
  readonly inputs: Row[] = [];
  readonly revisions: Row[] = [];
  agent: Row | null = null;
  /** The runner's. The operator may do anything. */
  permissions =
    'sessions.open tasks.read tasks.write tasks.claim artifacts.read artifacts.write task_types.read skills.invoke skills.execute'.split(
      ' ',
    );
  announce = (_type: string, _entity: Row) => {};

  /** `terse` picks the other reading wherever the documentation leaves two open. */
  constructor(readonly terse: boolean) {
    this.addType('task');
    if (!terse) this.permissions.push('events.read');
  }

  now(seconds = 0) {
    const time = new Date(Date.now() + seconds * 1000).toISOString();
    return this.terse ? time.replace('Z', '123+00:00') : time;
  }

  add(kind: Kind, fields: Row): Row {
    const row = { id: randomUUID(), tenantId: this.tenantId, ...fields };
    this.rows[kind].push(row);
    return row;
  }

  stamps() {
    return { createdAt: this.now(), updatedAt: this.now(), version: 1 };
  }

  where(kind: Kind, filter: Row) {
    return this.rows[kind].filter((row) =>
      Object.entries(filter).every(([name, value]) => value === undefined || row[name] === value),
    );
  }

  find(kind: Kind | 'agent', ref: string) {
    if (kind === 'agent') return (refuseIf(this.agent?.key !== ref, 404, 'not_found'), this.agent!);
    const row = this.rows[kind].find(({ id, publicId, name, version }) =>
      [id, publicId, `${name}@${version}`].includes(ref),
    );
    refuseIf(!row, 404, 'not_found');
    return row!;
  }

  addType(key: string, fields: Row = {}) {
    const lifecycleSchema = {
      initialStatus: 'ready',
      claimStatus: 'doing',
      releaseStatus: 'ready',
      completionStatus: 'shipped',
      statuses: STATUSES,
      transitions: STATUSES.map(({ key: from }) => ({ from, to: this.targets(from) })),
    };
    return this.add('type', {
      ...{
        key,
        displayName: key,
        description: '',
        instructions: '',
        status: 'active',
        lifecycleSchema,
        acceptance: [],
        executorRoles: [],
      },
      ...{ fieldSchema: {}, approvalSchema: {}, contextSchema: {}, completionSchema: {}, artifactSchema: {} },
      ...{ ...nulls('execution package'), createdBy: this.principals.operator, ...this.stamps(), ...fields },
    });
  }

  targets(from: string) {
    return CATEGORIES[from].startsWith('terminal')
      ? []
      : Object.keys(CATEGORIES).filter((status) => status !== from);
  }

  addTask({ typeKey = 'task', status = 'ready', assigneeId = null, ...fields }: Row) {
    const [type] = this.where('type', { key: typeKey });
    refuseIf(!type, 404, 'not_found');
    refuseIf(
      assigneeId?.startsWith('agent:') && assigneeId !== `agent:${this.agent?.key}`,
      422,
      'unknown_agent',
    );
    const task = this.add('task', {
      publicId: `TASK-${String(this.rows.task.length + 1).padStart(6, '0')}`,
      ...nulls(
        'workspaceId projectId ownerId startDate dueDate goalId activeClaimId completedAt verification',
      ),
      ...{
        typeId: type.id,
        typeKey,
        typeVersion: 1,
        description: '',
        status,
        systemStatusCategory: CATEGORIES[status],
        priority: 'medium',
      },
      assigneeId: assigneeId?.startsWith('agent:') ? this.principals.runner : assigneeId,
      ...{
        customFields: {},
        origin: {},
        acceptance: [],
        evidence: [],
        claimEpoch: 0,
        createdBy: this.principals.operator,
      },
      ...this.stamps(),
      ...fields,
    });
    this.announce('task.created', task);
    return task;
  }

  changeTask(task: Row, changes: Row) {
    Object.assign(task, changes, { version: task.version + 1, updatedAt: this.now() });
    task.systemStatusCategory = CATEGORIES[task.status];
    this.announce('task.updated', task);
  }

  addComment(task: Row, body: string, kind: string, fields: Row = {}) {
    const authorPrincipalId =
      { agent: this.principals.runner, human: this.principals.operator }[kind] ?? randomUUID();
    const author = { kind, displayName: `A ${kind}` };
    return this.add('comment', {
      taskId: task.id,
      authorPrincipalId,
      author,
      body,
      ...nulls('runId artifactId editedAt'),
      ...this.stamps(),
      ...fields,
    });
  }

  /** Registers the runner's principal as an agent, or gives it a new revision. The spec is stored without defaults. */
  describeAgent(spec: Row, fields: Row = {}) {
    const agentId = this.agent?.id ?? randomUUID();
    const number = this.revisions.length + 1;
    const revision = {
      id: randomUUID(),
      agentId,
      agentKey: 'coder',
      revision: number,
      spec,
      specHash: `sha256:${number}`,
      createdBy: this.principals.operator,
      createdAt: this.now(),
    };
    this.revisions.push(revision);
    this.agent = {
      ...{
        id: agentId,
        tenantId: this.tenantId,
        key: 'coder',
        displayName: 'Coder',
        status: 'active',
        state: 'running',
        replicas: 1,
      },
      ...{ currentRevision: number, revision, principalId: this.principals.runner, ...this.stamps() },
      ...nulls('workspaceId retiredAt retiredBy package packageSettings'),
      ...fields,
    };
    return revision;
  }

  isLive(lease: Row) {
    return lease.status === 'active' && Date.parse(lease.expiresAt) > Date.now();
  }

  holds(claim: Row) {
    return this.isLive(claim) && this.isLive(this.find('session', claim.sessionId));
  }

  liveClaim(task: Row) {
    return this.where('claim', { taskId: task.id }).find((claim) => this.holds(claim));
  }

  release(claim: Row, releaseReason: string, status = 'released') {
    if (claim.status !== 'active') return claim;
    const task = this.find('task', claim.taskId);
    Object.assign(claim, { status, releaseReason, releasedAt: this.now() });
    this.changeTask(task, { activeClaimId: null, status: task.status === 'doing' ? 'ready' : task.status });
    return claim;
  }

  page(items: Row[], { limit = 50, cursor }: Row) {
    const start = cursor ? Number(/^at\+(\d+)=$/.exec(cursor)?.[1]) : 0;
    refuseIf(Number.isNaN(start), 422, 'invalid_cursor');
    const end = start + Number(limit);
    return { items: items.slice(start, end), nextCursor: end < items.length ? `at+${end}=` : null };
  }
}

export interface Call {
  body: Row;
  query: Row;
  typeKeys: string[];
  headers: Row;
  principalId: string;
  /** The records that the path names, by their kind. */
  path: Record<Kind | 'agent', Row>;
}

/** The answer's body; undefined stands for 204. */
export type Handlers = Record<string, (call: Call) => unknown>;
