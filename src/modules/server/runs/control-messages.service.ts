import { Injectable } from '@nestjs/common';
import type { OpenPage, PageQuery } from '../../protocol/common.js';
import type {
  AcknowledgeBody,
  ControlMessage,
  ControlMessageBody,
  ControlMessageResult,
} from '../../protocol/control-messages.js';
import type { Run } from '../../protocol/runs.js';
import { demand } from '../access/permissions.js';
import { conflict, invalidRequest, unprocessable } from '../http/api-error.js';
import { fencedClaim } from '../leases/claims.js';
import { cursorAt, limitOf, positionOf } from '../store/paging.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { openMessages, requestCancel, sendMessage } from './control-messages.js';
import type { Cancellation } from './run-bodies.js';
import { activeRun, fencedRun, reviseRun } from './runs.js';

const LIST = 'control';

function demandText(value: string | undefined, field: string, occasion: string): void {
  if (!value?.trim()) throw unprocessable('validation_error', `${field} is required for ${occasion}.`);
}

function checkRunVersion(run: Run, expected: number): void {
  if (run.version === expected) return;
  throw conflict('run_version_conflict', 'The run has changed. Read it again.', {
    currentVersion: run.version,
  });
}

async function checkOldestOpen(
  uow: UnitOfWork,
  run: Run,
  message: ControlMessage,
  expectedVersion: number,
): Promise<void> {
  if (message.status !== 'accepted')
    throw conflict('control_message_terminal', `The message is ${message.status} already.`);
  if (message.version !== expectedVersion) {
    throw conflict('control_message_version_conflict', 'The message has changed.', {
      currentVersion: message.version,
    });
  }
  const [oldest] = await openMessages(uow, run);
  if (oldest?.id !== message.id)
    throw conflict('control_message_out_of_order', 'An older message is still open.');
}

/** Carries messages from people to a run in progress. */
@Injectable()
export class ControlMessagesService {
  async requestCancel(uow: UnitOfWork, id: string, body: Cancellation): Promise<Run> {
    const { run, task } = await activeRun(uow, id);
    return requestCancel(uow, task, run, body.reason);
  }

  async list(uow: UnitOfWork, id: string, page: PageQuery): Promise<OpenPage<ControlMessage>> {
    const limit = limitOf(page);
    const start = page.cursor === undefined ? 0 : positionOf(LIST, page.cursor);
    const found = await uow.controlMessages.placed(
      { runId: (await uow.runs.get(id)).id },
      { narrow: (query) => query.where('serial', '>', start), oldestFirst: true, limit: limit + 1 },
    );
    const shown = found.slice(0, limit);
    return {
      items: shown.map(([, message]) => message),
      nextCursor: cursorAt(LIST, shown.at(-1)?.[0] ?? start),
      hasMore: found.length > limit,
    };
  }

  async send(uow: UnitOfWork, id: string, body: ControlMessageBody): Promise<ControlMessageResult> {
    if (!uow.origin.idempotencyKey)
      throw invalidRequest([{ loc: 'header.Idempotency-Key', message: 'is required' }]);
    if (body.operation === 'force_cancel') {
      demand(uow.caller, 'claims.manage');
      demandText(body.reason, 'reason', body.operation);
    } else if (body.operation !== 'request_cancel') demandText(body.directive, 'directive', body.operation);
    const active = await activeRun(uow, id);
    checkRunVersion(active.run, body.expectedRunVersion);
    return sendMessage(uow, active, body);
  }

  async acknowledge(
    uow: UnitOfWork,
    id: string,
    messageId: string,
    body: AcknowledgeBody,
  ): Promise<ControlMessageResult> {
    if (body.status === 'applied') demandText(body.safeBoundary, 'safeBoundary', 'applied');
    const { run, task } = await fencedRun(uow, id);
    await fencedClaim(uow, task, body);
    checkRunVersion(run, body.expectedRunVersion);
    const message = await uow.controlMessages.get({ id: messageId.toLowerCase(), runId: run.id });
    await checkOldestOpen(uow, run, message, body.expectedMessageVersion);
    const controlMessage = await uow.controlMessages.update(message, {
      status: body.status,
      safeBoundary: body.safeBoundary ?? null,
      reason: body.reason ?? message.reason,
      acknowledgedByPrincipalId: uow.caller.id,
      version: message.version + 1,
      resolvedAt: uow.now,
    });
    uow.emitFor(task, 'run.control_resolved', run, { controlMessageId: message.id, status: body.status });
    return { controlMessage, runVersion: (await reviseRun(uow, run)).version };
  }
}
