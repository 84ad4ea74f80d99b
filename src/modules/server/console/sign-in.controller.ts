import { HttpCode, HttpStatus, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Settings } from '../../config/settings.js';
import { Needs } from '../access/permissions.guard.js';
import { linkWith } from '../access/sign-in-tokens.js';
import { ApiController } from '../http/api-controller.js';
import { publicAddress } from '../http/public-address.js';
import { NoReplay, Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { SignIn } from './sign-in.js';

@ApiController('api/ext/console')
export class SignInController {
  constructor(
    private readonly signIn: SignIn,
    private readonly settings: Settings,
  ) {}

  /** Trade a person's key, or a link's ticket, for a session. */
  @Post('sessions')
  @Needs('console.use')
  @NoReplay()
  async open(@Uow() uow: UnitOfWork, @Req() request: FastifyRequest): Promise<{ session: string }> {
    return { session: await this.signIn.openSession(uow, request) };
  }

  /** Issue a link that signs the caller in. */
  @Post('links')
  @Needs('console.use')
  @NoReplay()
  async link(
    @Uow() uow: UnitOfWork,
    @Req() request: FastifyRequest,
  ): Promise<{ ticket: string; link: string }> {
    const ticket = await this.signIn.issueTicket(uow, request);
    return { ticket, link: linkWith(publicAddress(this.settings, request), ticket) };
  }

  /** End the caller's session. */
  @Post('sign-out')
  @HttpCode(HttpStatus.OK)
  @Needs('console.use')
  async close(@Uow() uow: UnitOfWork, @Req() request: FastifyRequest): Promise<object> {
    await this.signIn.closeSession(uow, request);
    return {};
  }
}
