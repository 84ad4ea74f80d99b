import { randomUUID } from 'node:crypto';
import type { Settings } from '../../config/settings.js';
import type { JsonObject } from '../../protocol/common.js';
import type { ControlPlaneEvent } from '../../protocol/events.js';
import { TENANT } from '../access/principals.js';
import type { Engine, LockName } from './engine.js';
import type { Principal, Records, StoredTask } from './records.js';
import type { Sql } from './schema.js';
import { Table } from './table.js';

/** Who asks, and under which names the request can be traced. */
export interface Origin {
  readonly caller: Principal;
  readonly requestId: string;
  readonly correlationId?: string;
  readonly traceRunId?: string;
  readonly idempotencyKey?: string;
}

export type NewEvent = Omit<ControlPlaneEvent, 'cursor' | 'sequence'>;

/**
 * The database as one request or one background job sees it: a transaction if it writes.
 *
 * Whatever belongs to a task is changed only under that task's lock. A session is locked before any task.
 */
export class UnitOfWork {
  readonly principals = this.table('principals', 'principal');
  readonly apiKeys = this.table('apiKeys', 'key');
  readonly users = this.table('users', 'person');
  readonly audit = this.table('audit', 'audit entry');
  readonly schedules = this.table('schedules', 'schedule');
  readonly stoppages = this.table('stoppages', 'stoppage');
  readonly agents = this.table('agents', 'agent');
  readonly agentRevisions = this.table('agentRevisions', 'agent revision');
  readonly sessions = this.table('sessions', 'session');
  readonly runnerReports = this.table('runnerReports', 'runner');
  readonly taskTypes = this.table('taskTypes', 'task type');
  readonly tasks = this.table('tasks', 'task');
  readonly comments = this.table('comments', 'comment');
  readonly claims = this.table('claims', 'claim');
  readonly runs = this.table('runs', 'run');
  readonly checkpoints = this.table('checkpoints', 'checkpoint');
  readonly actions = this.table('actions', 'action');
  readonly controlMessages = this.table('controlMessages', 'control message');
  readonly artifacts = this.table('artifacts', 'artifact');
  readonly artifactBodies = this.table('artifactBodies', 'artifact');
  readonly uploads = this.table('uploads', 'upload');
  readonly verifications = this.table('verifications', 'verification');
  readonly approvals = this.table('approvals', 'approval');
  readonly skills = this.table('skills', 'skill');
  readonly invocations = this.table('invocations', 'skill invocation');
  readonly forgeLinks = this.table('forgeLinks', 'link to a forge');
  readonly issueClaims = this.table('issueClaims', 'issue');
  readonly forgeCursors = this.table('forgeCursors', 'repository');

  /** Stored with the transaction, as its last step. */
  readonly events: NewEvent[] = [];
  /** Called once the transaction has been committed. */
  readonly afterCommit: (() => void)[] = [];

  constructor(
    readonly sql: Sql,
    private readonly engine: Engine,
    readonly origin: Origin,
    readonly now: string,
    readonly caps: Settings['budget'],
  ) {}

  get caller(): Principal {
    return this.origin.caller;
  }

  /** The fields that every new record starts with. */
  identity(): { id: string; tenantId: string } {
    return { id: randomUUID(), tenantId: TENANT.id };
  }

  acquireLock(name: LockName): Promise<void> {
    return this.engine.acquireLock(this.sql, name);
  }

  /** Reads a record under the lock of its task, or under its own if it has none. */
  async lockWithTask<Name extends 'approvals' | 'invocations'>(
    table: Table<Name>,
    id: string,
  ): Promise<[Records[Name], StoredTask | undefined]> {
    const { taskId } = await table.get(id);
    const task = taskId ? await this.tasks.lock(taskId) : undefined;
    return [await table.lock(id), task];
  }

  /** The same for a record that always has a task. */
  async underTask<Name extends 'claims' | 'runs' | 'verifications'>(
    table: Table<Name>,
    id: string,
  ): Promise<[Records[Name], StoredTask]> {
    const item = await table.get(id);
    const task = await this.tasks.lock(item.taskId);
    return [await table.reread(item), task];
  }

  /** The part of `type` before its dot is the entity's type. */
  emit(type: string, entity: { id: string; workspaceId?: string | null }, payload: JsonObject = {}): void {
    const { requestId, correlationId = requestId, traceRunId = null } = this.origin;
    this.events.push({
      ...this.identity(),
      type,
      entityType: type.slice(0, type.indexOf('.')),
      entityId: entity.id,
      actorId: this.caller.id,
      sessionId: typeof payload.sessionId === 'string' ? payload.sessionId : null,
      correlationId,
      causationId: null,
      requestId,
      traceRunId,
      iamActorId: null,
      workspaceId: entity.workspaceId ?? null,
      schemaVersion: 1,
      payload,
      occurredAt: this.now,
    });
  }

  /** An event about something that belongs to a task, or may. */
  emitFor(
    task: { id: string; workspaceId: string | null } | undefined,
    type: string,
    { id }: { id: string },
    payload: JsonObject = {},
  ): void {
    this.emit(type, { id, workspaceId: task?.workspaceId }, { taskId: task?.id ?? null, ...payload });
  }

  private table<Name extends keyof Records>(name: Name, noun: string): Table<Name> {
    return new Table(this.sql, this.engine.locksRows, name, noun);
  }
}
