import { Injectable } from '@nestjs/common';
import type { JsonObject } from '../../protocol/common.js';
import type { RunnerReport } from '../../protocol/ext.js';
import type { OpenSessionBody, Session } from '../../protocol/sessions.js';
import { demandHolder } from '../access/permissions.js';
import { forbidden, unprocessable } from '../http/api-error.js';
import { offerOf, withCheckedOffer } from '../repositories/offers.js';
import { tieEarlierTasks } from '../repositories/tie-tasks.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { LeaseBody, renewed } from './lease.js';
import { endSession, ownSession, PROTOCOL } from './sessions.js';

const KNOWN_CAPABILITY = /^(resume|checkpoints|artifacts\.publish|skills\.protocol\.(local|http|mcp))$/;

/** Opens, renews and closes sessions. */
@Injectable()
export class SessionsService {
  async open(uow: UnitOfWork, body: OpenSessionBody): Promise<Session> {
    const { harness } = body;
    const protocolVersion = harness ? (harness.protocolVersion ?? '1') : null;
    if (protocolVersion !== null && !PROTOCOL.supportedVersions.includes(protocolVersion)) {
      throw unprocessable(
        'unsupported_protocol_version',
        `protocolVersion must be ${PROTOCOL.supportedVersions.join(' or ')}.`,
      );
    }
    if (body.onBehalfOf) throw forbidden('permission_denied', 'The built-in server has no delegations.');
    const session = await uow.sessions.insert({
      ...uow.identity(),
      principalId: uow.caller.id,
      onBehalfOfId: null,
      delegationId: null,
      status: 'active',
      clientName: body.clientName,
      clientVersion: body.clientVersion ?? '',
      controlLevel: uow.caller.kind === 'human' ? 'human_operated' : 'connected',
      harnessType: harness?.type ?? null,
      harnessVersion: harness?.version ?? null,
      protocolVersion,
      harnessCapabilities: harness
        ? (harness.capabilities ?? []).filter((name) => KNOWN_CAPABILITY.test(name))
        : null,
      hostname: harness?.hostname ?? null,
      environment: harness?.environment ?? null,
      metadata: withCheckedOffer(body.metadata ?? {}),
      startedAt: uow.now,
      ...renewed(uow, body),
      endedAt: null,
    });
    await tieEarlierTasks(uow, offerOf(session)?.repositories ?? []);
    uow.emit('session.opened', session, { sessionId: session.id });
    return session;
  }

  async heartbeat(uow: UnitOfWork, id: string, body: LeaseBody): Promise<Session> {
    const lease = renewed(uow, body);
    return uow.sessions.update(await ownSession(uow, id), lease);
  }

  async close(uow: UnitOfWork, id: string): Promise<Session> {
    const session = await uow.sessions.lock(id);
    demandHolder(uow.caller, session.principalId, 'session_owner_mismatch');
    return endSession(uow, session, 'closed');
  }

  async report(uow: UnitOfWork, sessionId: string, status: JsonObject): Promise<RunnerReport> {
    const { id, principalId } = await ownSession(uow, sessionId);
    const report = { id, principalId, status, updatedAt: uow.now };
    const earlier = await uow.runnerReports.find(id);
    return earlier ? uow.runnerReports.update(earlier, report) : uow.runnerReports.insert(report);
  }
}
