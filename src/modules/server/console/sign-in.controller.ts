import { HttpCode, HttpStatus, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { NoReplay, Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { SignIn } from './sign-in.js';

@ApiController('api/ext/console')
export class SignInController {
  constructor(private readonly signIn: SignIn) {}

  /** Trade the operator key, or a link's ticket, for a session. */
  @Post('sessions')
  @Needs('admin')
  @NoReplay()
  async open(@Uow() uow: UnitOfWork, @Req() request: FastifyRequest): Promise<{ session: string }> {
    return { session: await this.signIn.openSession(uow, request) };
  }

  /** Issue the ticket of a sign-in link. */
  @Post('links')
  @Needs('admin')
  @NoReplay()
  async link(@Uow() uow: UnitOfWork, @Req() request: FastifyRequest): Promise<{ ticket: string }> {
    return { ticket: await this.signIn.issueTicket(uow, request) };
  }

  /** End the caller's session. */
  @Post('sign-out')
  @HttpCode(HttpStatus.OK)
  @Needs('admin')
  async close(@Uow() uow: UnitOfWork, @Req() request: FastifyRequest): Promise<object> {
    await this.signIn.closeSession(uow, request);
    return {};
  }
}
