import { Controller, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { InUnitOfWork, Route } from '../http/route.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { SESSIONS_PATH, SignIn } from './sign-in.js';

const GRANTS = { needs: 'admin', status: 201, secret: true } as const;

@Controller()
export class SignInController {
  constructor(private readonly signIn: SignIn) {}

  @Route(`POST ${SESSIONS_PATH}`, {
    ...GRANTS,
    summary: "Trade the operator key, or a link's ticket, for a session",
  })
  async open(@InUnitOfWork() work: UnitOfWork, @Req() request: FastifyRequest): Promise<{ session: string }> {
    return { session: await this.signIn.openSession(work, request) };
  }

  @Route('POST /api/ext/console/links', { ...GRANTS, summary: 'Issue the ticket of a sign-in link' })
  async link(@InUnitOfWork() work: UnitOfWork, @Req() request: FastifyRequest): Promise<{ ticket: string }> {
    return { ticket: await this.signIn.issueTicket(work, request) };
  }

  @Route('POST /api/ext/console/sign-out', { needs: 'admin', summary: "End the caller's session" })
  async close(@InUnitOfWork() work: UnitOfWork, @Req() request: FastifyRequest): Promise<object> {
    await this.signIn.closeSession(work, request);
    return {};
  }
}
