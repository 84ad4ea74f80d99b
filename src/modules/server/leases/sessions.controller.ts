import { Body, Controller, Param, Query } from '@nestjs/common';
import type { JsonObject, Page } from '../../protocol/common.js';
import type { RunnerReport } from '../../protocol/ext.js';
import type { Harness, OpenSessionBody, Session } from '../../protocol/sessions.js';
import { demandHolder } from '../access/permissions.js';
import { forbidden, unprocessable } from '../http/api-error.js';
import { Free, Name, Of, Optional, Pattern, Text, Texts, Uuid } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { LeaseBody, renewed } from './lease.js';
import { endSession, ownSession, PROTOCOL } from './sessions.js';

const KNOWN_CAPABILITY = /^(resume|checkpoints|artifacts\.publish|skills\.protocol\.(local|http|mcp))$/;

class HarnessShape extends BodyShape implements Harness {
  @Pattern(/^[a-z0-9][a-z0-9._-]{0,99}$/, 'a lower-case name of up to 100 characters') type!: string;
  @Optional() @Text(100) version?: string;
  @Optional() @Text(20) protocolVersion?: string;
  @Optional() @Texts(100, 100) capabilities?: string[];
  @Optional() @Text(255) hostname?: string;
  @Optional() @Free() environment?: JsonObject;
}

class NewSession extends LeaseBody implements OpenSessionBody {
  @Name(200) clientName!: string;
  @Optional() @Text(100) clientVersion?: string;
  @Optional() @Free() metadata?: JsonObject;
  @Optional() @Uuid() onBehalfOf?: string;
  @Optional() @Free() @Of(HarnessShape) harness?: HarnessShape;
}

@Controller()
export class SessionsController {
  @Route('POST /api/v1/sessions', { needs: 'sessions.open', status: 201, summary: 'Open a session' })
  async open(@InUnitOfWork() work: UnitOfWork, @Body() body: NewSession): Promise<Session> {
    const { harness } = body;
    const protocolVersion = harness ? (harness.protocolVersion ?? '1') : null;
    if (protocolVersion !== null && !PROTOCOL.supportedVersions.includes(protocolVersion)) {
      throw unprocessable(
        'unsupported_protocol_version',
        `protocolVersion must be ${PROTOCOL.supportedVersions.join(' or ')}.`,
      );
    }
    if (body.onBehalfOf) throw forbidden('permission_denied', 'The built-in server has no delegations.');
    const session = await work.sessions.insert({
      ...work.identity(),
      principalId: work.caller.id,
      onBehalfOfId: null,
      delegationId: null,
      status: 'active',
      clientName: body.clientName,
      clientVersion: body.clientVersion ?? '',
      controlLevel: work.caller.kind === 'human' ? 'human_operated' : 'connected',
      harnessType: harness?.type ?? null,
      harnessVersion: harness?.version ?? null,
      protocolVersion,
      harnessCapabilities: harness
        ? (harness.capabilities ?? []).filter((name) => KNOWN_CAPABILITY.test(name))
        : null,
      hostname: harness?.hostname ?? null,
      environment: harness?.environment ?? null,
      metadata: body.metadata ?? {},
      startedAt: work.now,
      ...renewed(work, body),
      endedAt: null,
    });
    work.emit('session.opened', session, { sessionId: session.id });
    return session;
  }

  @Route('POST /api/v1/sessions/{id}:heartbeat', { needs: null, summary: "Renew a session's lease" })
  async heartbeat(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: LeaseBody,
  ): Promise<Session> {
    const lease = renewed(work, body);
    return work.sessions.update(await ownSession(work, id), lease);
  }

  @Route('POST /api/v1/sessions/{id}:close', {
    needs: null,
    summary: 'Close a session and release its claims',
  })
  async close(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<Session> {
    const session = await work.sessions.lock(id);
    demandHolder(work.caller, session.principalId, 'session_owner_mismatch');
    return endSession(work, session, 'closed');
  }

  @Route('PUT /api/ext/runners/{sessionId}', {
    needs: null,
    takes: 'object',
    summary: "Report a runner's status",
  })
  async report(
    @InUnitOfWork() work: UnitOfWork,
    @Param('sessionId') sessionId: string,
    @Body() status: JsonObject,
  ): Promise<RunnerReport> {
    const { id, principalId } = await ownSession(work, sessionId);
    const report = { id, principalId, status, updatedAt: work.now };
    const earlier = await work.runnerReports.find(id);
    return earlier ? work.runnerReports.update(earlier, report) : work.runnerReports.insert(report);
  }

  @Route('GET /api/ext/runners', {
    needs: 'claims.manage',
    summary: 'List the last report of each live runner',
  })
  reports(@InUnitOfWork() work: UnitOfWork, @Query() page: Paging): Promise<Page<RunnerReport>> {
    return work.runnerReports.page({}, page);
  }
}
