import {
  type CallHandler,
  createParamDecorator,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
  SetMetadata,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { lastValueFrom, type Observable, of } from 'rxjs';
import { Database } from '../store/database.js';
import type { Principal } from '../store/records.js';
import type { Origin, UnitOfWork } from '../store/unit-of-work.js';
import { headerOf, requestIdOf } from './headers.js';
import { fingerprintOf, idempotencyKeyOf, once } from './idempotency.js';

type ApiRequest = FastifyRequest & { caller: Principal; uow?: UnitOfWork };

const NO_TRANSACTION = Symbol('no transaction');
export const NO_REPLAY = Symbol('no replay');

/** Not a GET, and still runs outside a transaction: it only reads, or it waits for the network. */
export const NoTransaction = (): MethodDecorator => SetMetadata(NO_TRANSACTION, true);

/** The answer holds a secret, so it is not kept for an `Idempotency-Key`. */
export const NoReplay = (): MethodDecorator => SetMetadata(NO_REPLAY, true);

/** The request's `UnitOfWork`. */
export const Uow = createParamDecorator(
  (_data, context) => context.switchToHttp().getRequest<ApiRequest>().uow,
);

function originOf(request: ApiRequest): Origin {
  return {
    caller: request.caller,
    requestId: requestIdOf(request),
    correlationId: headerOf(request, 'x-correlation-id')?.slice(0, 200),
    traceRunId: headerOf(request, 'x-run-id')?.slice(0, 200),
    idempotencyKey: idempotencyKeyOf(request),
  };
}

/** Runs each handler that writes in one transaction, which also stores its answer for an `Idempotency-Key`. */
@Injectable()
export class TransactionInterceptor implements NestInterceptor {
  constructor(
    private readonly database: Database,
    private readonly reflector: Reflector,
  ) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const request = context.switchToHttp().getRequest<ApiRequest>();
    const origin = originOf(request);
    const handle = (uow: UnitOfWork): Promise<unknown> => {
      request.uow = uow;
      return lastValueFrom(next.handle());
    };
    if (['GET', 'HEAD'].includes(request.method) || this.reflector.get(NO_TRANSACTION, context.getHandler()))
      return of(await handle(this.database.view(origin)));
    const key = origin.idempotencyKey;
    if (key === undefined || this.reflector.get(NO_REPLAY, context.getHandler()))
      return of(await this.database.transact(handle, origin));

    const reply = context.switchToHttp().getResponse<FastifyReply>();
    const fingerprint = fingerprintOf(request, request.caller);
    const answer = await this.database.transact(
      (uow) =>
        once(uow, this.database.engine, { key, fingerprint }, async () => {
          const body = JSON.stringify(await handle(uow)) ?? '';
          return { status: reply.statusCode, body };
        }),
      origin,
    );
    if (answer.replayed) reply.header('idempotency-replayed', 'true');
    reply.status(answer.status).type('application/json');
    return of(answer.body);
  }
}
