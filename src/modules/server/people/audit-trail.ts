import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Log } from '../../logging/log.js';
import type { AuditEntry } from '../../protocol/team.js';
import { Database } from '../store/database.js';
import type { StoredTask } from '../store/records.js';
import type { NewEvent, UnitOfWork } from '../store/unit-of-work.js';

/** What only follows from a person's action, or is a runner's work done with a person's key. */
const NOT_AN_ACTION =
  /^(session|claim|artifact|skill)\.|^run\.(?!control_accepted|cancel_requested)|^task\.(completed|verification_(passed|failed))|^approval\.cancelled/;

const LOGGED: Readonly<Record<string, string>> = {
  'approval.approved': 'A review was decided',
  'approval.rejected': 'A review was decided',
  'task.cancelled': 'A task was cancelled',
  'task.retried': 'A task was retried',
  'agent.key_issued': 'A key was issued',
  'user.added': 'A key was issued',
  'user.link_issued': 'A sign-in link was issued',
  'user.removed': 'A person was removed',
};

const BY_STATUS: Readonly<Record<string, string>> = { cancelled: 'task.cancelled', todo: 'task.retried' };

function actionOf({ type, payload }: NewEvent, task: StoredTask | undefined): string {
  const setsStatus = type === 'task.updated' && [payload.fields].flat().includes('status');
  return (setsStatus && BY_STATUS[task?.status ?? '']) || type;
}

const isDecision = ({ type }: NewEvent): boolean => /^approval\.(approved|rejected)/.test(type);

/** A decision starts checks and asks for further approvals, which are not the reviewer's doing. */
function actionsIn({ events }: UnitOfWork): NewEvent[] {
  const actions = events.filter(({ type }) => !NOT_AN_ACTION.test(type));
  const decision = actions.find(isDecision);
  return decision ? [decision] : actions;
}

async function entryOf(uow: UnitOfWork, event: NewEvent): Promise<AuditEntry> {
  const { taskId, name, key, ...details } = event.payload;
  const task = typeof taskId === 'string' ? await uow.tasks.find(taskId) : undefined;
  return {
    id: randomUUID(),
    at: uow.now,
    actorId: uow.caller.id,
    actor: uow.caller.displayName,
    action: actionOf(event, task),
    taskId: task?.id ?? null,
    subject: [task?.publicId, name, key].find((each) => typeof each === 'string') ?? event.entityId,
    details,
  };
}

/** Keeps what people do, in the transaction in which they do it. Unlike events, these entries are never purged. */
@Injectable()
export class AuditTrail implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.database.beforeCommit(async (uow) => {
      if (uow.caller.kind === 'human') for (const event of actionsIn(uow)) await this.record(uow, event);
      // A review that is decided on the forge reaches the server under no person's key.
      else
        for (const event of uow.events.filter(isDecision)) this.logOnCommit(uow, await entryOf(uow, event));
    });
  }

  private async record(uow: UnitOfWork, event: NewEvent): Promise<void> {
    this.logOnCommit(uow, await uow.audit.insert(await entryOf(uow, event)));
  }

  private logOnCommit(uow: UnitOfWork, { action, actor, subject }: AuditEntry): void {
    const message = LOGGED[action];
    if (message) uow.afterCommit.push(() => this.log.info(message, { action, actor, subject }));
  }
}
