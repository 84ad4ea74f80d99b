import { Body, Get, Param, Post, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Settings } from '../../config/settings.js';
import type { Page } from '../../protocol/common.js';
import { type AddedUser, type Me, type Role, ROLES, type User } from '../../protocol/team.js';
import { Choice, Optional, Pattern } from '../../validation/fields.js';
import { AnyKey, Needs } from '../access/permissions.guard.js';
import { OPERATOR } from '../access/principals.js';
import { linkWith } from '../access/sign-in-tokens.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { publicAddress } from '../http/public-address.js';
import { NoReplay, Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { addUser, removeUser } from './people.js';

/** A name goes into commit messages and terminals, so it has no control character. */
const NAME = /^(?=.*[\p{L}\p{N}])[\p{L}\p{M}\p{N} .'’@_+-]{1,64}$/u;

class NewUser {
  @Pattern(NAME, "up to 64 letters, digits, spaces or any of . ' @ _ + -") name!: string;
  @Optional() @Choice(...ROLES) role?: Role;
}

@ApiController('api/ext')
export class PeopleController {
  constructor(private readonly settings: Settings) {}

  /** Say who the caller is, and what it may do. */
  @Get('me')
  @AnyKey()
  async me(@Uow() uow: UnitOfWork): Promise<Me> {
    const { id, displayName: name, kind, permissions } = uow.caller;
    const role = id === OPERATOR.id ? 'admin' : ((await uow.users.find(id))?.role ?? null);
    return { id, name, kind, role, permissions };
  }

  /** List people, oldest first, with those who were removed. */
  @Get('users')
  @Needs('console.use')
  list(@Uow() uow: UnitOfWork, @Query() page: Paging): Promise<Page<User>> {
    return uow.users.page({}, page, { oldestFirst: true });
  }

  /** Add a person, with a key and a sign-in link. */
  @Post('users')
  @Needs('admin')
  @NoReplay()
  async add(
    @Uow() uow: UnitOfWork,
    @Body() body: NewUser,
    @Req() request: FastifyRequest,
  ): Promise<AddedUser> {
    const { ticket, ...added } = await addUser(uow, body.name, body.role ?? 'member');
    return { ...added, link: linkWith(publicAddress(this.settings, request), ticket) };
  }

  /** Remove a person, named by id or name, and end their key and sessions. */
  @PostVerb('users/:ref', 'remove')
  @Needs('admin')
  remove(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<User> {
    return removeUser(uow, ref);
  }
}
