import { type CanActivate, type ExecutionContext, Injectable, SetMetadata } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import type { Permission } from '../../protocol/permissions.js';
import { demand } from './permissions.js';

export const PERMISSIONS = Symbol('permissions');

/** The caller must hold one of these. */
export const Needs = (...anyOf: [Permission, ...Permission[]]): MethodDecorator =>
  SetMetadata(PERMISSIONS, anyOf);

/** Any valid key will do. */
export const AnyKey = (): MethodDecorator => SetMetadata(PERMISSIONS, []);

/** A handler that declares neither is for the administrator alone. */
@Injectable()
export class PermissionsGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const anyOf = this.reflector.get<Permission[] | undefined>(PERMISSIONS, context.getHandler()) ?? [
      'admin',
    ];
    const { caller } = context.switchToHttp().getRequest<FastifyRequest>();
    if (caller && anyOf.length > 0) demand(caller, ...anyOf);
    return caller !== undefined;
  }
}
