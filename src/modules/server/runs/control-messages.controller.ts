import { Body, Controller, Param, Query } from '@nestjs/common';
import type { OpenPage } from '../../protocol/common.js';
import type {
  AcknowledgeBody,
  ControlMessage,
  ControlMessageBody,
  ControlMessageResult,
  ControlOperation,
  ControlResolution,
} from '../../protocol/control-messages.js';
import type { Run } from '../../protocol/runs.js';
import { demand } from '../access/permissions.js';
import { conflict, invalidRequest, unprocessable } from '../http/api-error.js';
import { Choice, Int, Name, Optional, Text, Uuid } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { fencedClaim } from '../leases/claims.js';
import { cursorAt, limitOf, positionOf } from '../store/paging.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { openMessages, requestCancel, sendMessage } from './control-messages.js';
import { Cancellation } from './run-bodies.js';
import { activeRun, fencedRun, reviseRun } from './runs.js';

const LIST = 'control';

class NewMessage extends BodyShape implements ControlMessageBody {
  @Choice('queue', 'steer', 'redirect', 'request_cancel', 'force_cancel') operation!: ControlOperation;
  @Name(500) causalPosition!: string;
  @Int() expectedRunVersion!: number;
  @Optional() @Text(10_000) directive?: string;
  @Optional() @Text(500) reason?: string;
}

class Acknowledgement extends BodyShape implements AcknowledgeBody {
  @Choice('applied', 'rejected', 'superseded') status!: ControlResolution;
  @Uuid() claimId!: string;
  @Int() fencingToken!: number;
  @Int() expectedRunVersion!: number;
  @Int() expectedMessageVersion!: number;
  @Optional() @Text(500) safeBoundary?: string;
  @Optional() @Text(500) reason?: string;
}

function demandText(value: string | undefined, field: string, occasion: string): void {
  if (!value?.trim()) throw unprocessable('validation_error', `${field} is required for ${occasion}.`);
}

function checkRunVersion(run: Run, expected: number): void {
  if (run.version === expected) return;
  throw conflict('run_version_conflict', 'The run has changed. Read it again.', {
    currentVersion: run.version,
  });
}

async function checkNextInTurn(
  work: UnitOfWork,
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
  const [oldest] = await openMessages(work, run);
  if (oldest?.id !== message.id)
    throw conflict('control_message_out_of_order', 'An older message is still open.');
}

@Controller()
export class ControlMessagesController {
  @Route('POST /api/v1/runs/{id}:request-cancel', { needs: 'tasks.write', summary: 'Ask a run to stop' })
  async requestCancel(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Cancellation,
  ): Promise<Run> {
    const { run, task } = await activeRun(work, id);
    return requestCancel(work, task, run, body.reason);
  }

  @Route('GET /api/v1/runs/{id}/control-messages', {
    needs: 'tasks.read',
    summary: 'List control messages, oldest first',
  })
  async list(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Query() page: Paging,
  ): Promise<OpenPage<ControlMessage>> {
    const limit = limitOf(page);
    const start = page.cursor === undefined ? 0 : positionOf(LIST, page.cursor);
    const found = await work.controlMessages.placed(
      { runId: (await work.runs.get(id)).id },
      { narrow: (query) => query.where('serial', '>', start), oldestFirst: true, limit: limit + 1 },
    );
    const shown = found.slice(0, limit);
    return {
      items: shown.map(([, message]) => message),
      nextCursor: cursorAt(LIST, shown.at(-1)?.[0] ?? start),
      hasMore: found.length > limit,
    };
  }

  @Route('POST /api/v1/runs/{id}/control-messages', {
    needs: 'tasks.write',
    status: 201,
    summary: 'Send a control message; needs an Idempotency-Key',
  })
  async send(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: NewMessage,
  ): Promise<ControlMessageResult> {
    if (!work.origin.idempotencyKey)
      throw invalidRequest([{ loc: 'header.Idempotency-Key', message: 'is required' }]);
    if (body.operation === 'force_cancel') {
      demand(work.caller, 'claims.manage');
      demandText(body.reason, 'reason', body.operation);
    } else if (body.operation !== 'request_cancel') demandText(body.directive, 'directive', body.operation);
    const active = await activeRun(work, id);
    checkRunVersion(active.run, body.expectedRunVersion);
    return sendMessage(work, active, body);
  }

  @Route('POST /api/v1/runs/{id}/control-messages/{messageId}:acknowledge', {
    needs: 'tasks.claim',
    summary: 'Resolve the oldest open control message',
  })
  async acknowledge(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Param('messageId') messageId: string,
    @Body() body: Acknowledgement,
  ): Promise<ControlMessageResult> {
    if (body.status === 'applied') demandText(body.safeBoundary, 'safeBoundary', 'applied');
    const { run, task } = await fencedRun(work, id);
    await fencedClaim(work, task, body);
    checkRunVersion(run, body.expectedRunVersion);
    const message = await work.controlMessages.get({ id: messageId.toLowerCase(), runId: run.id });
    await checkNextInTurn(work, run, message, body.expectedMessageVersion);
    const controlMessage = await work.controlMessages.update(message, {
      status: body.status,
      safeBoundary: body.safeBoundary ?? null,
      reason: body.reason ?? message.reason,
      acknowledgedByPrincipalId: work.caller.id,
      version: message.version + 1,
      resolvedAt: work.now,
    });
    work.emitFor(task, 'run.control_resolved', run, { controlMessageId: message.id, status: body.status });
    return { controlMessage, runVersion: (await reviseRun(work, run)).version };
  }
}
