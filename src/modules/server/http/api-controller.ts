import {
  applyDecorators,
  Controller,
  HttpCode,
  HttpStatus,
  Post,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { PermissionsGuard } from '../access/permissions.guard.js';
import { TransactionInterceptor } from './transaction.interceptor.js';
import { RequestValidationPipe, UndeclaredInputGuard } from './validation.pipe.js';

/** A controller of the API. These are not global, since the probes share the listener. */
export const ApiController = (prefix: `api${string}`): ClassDecorator =>
  applyDecorators(
    Controller(prefix),
    UseGuards(PermissionsGuard, UndeclaredInputGuard),
    UseInterceptors(TransactionInterceptor),
    UsePipes(RequestValidationPipe),
  );

/** A call such as `POST tasks/{ref}:claim`. The router reads `::` as a colon, and must be told that a parameter ends at one. */
export const PostVerb = (path: string, verb: string, status = HttpStatus.OK): MethodDecorator =>
  applyDecorators(Post(`${path.replace(/:\w+$/, '$&(^[^:]+)')}::${verb}`), HttpCode(status));
