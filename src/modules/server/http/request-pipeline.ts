import { setImmediate } from 'node:timers/promises';
import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { lastValueFrom, type Observable, of } from 'rxjs';
import { Authenticator } from '../access/authenticator.js';
import { demand } from '../access/permissions.js';
import { Database } from '../store/database.js';
import type { Principal } from '../store/records.js';
import type { Origin, UnitOfWork } from '../store/unit-of-work.js';
import { invalidRequest } from './api-error.js';
import { fingerprintOf, idempotencyKeyOf, once } from './idempotency.js';
import { checkStorable, isObject } from './json.js';
import { type ApiRequest, headerOf, requestIdOf, ROUTE, type RouteFacts } from './route-facts.js';
import { BodyShape, QueryShape, readBody, readQuery } from './shapes.js';

function originOf(request: FastifyRequest, caller: Principal): Origin {
  return {
    caller,
    requestId: requestIdOf(request),
    correlationId: headerOf(request, 'x-correlation-id')?.slice(0, 200),
    traceRunId: headerOf(request, 'x-run-id')?.slice(0, 200),
    idempotencyKey: idempotencyKeyOf(request),
  };
}

/** Replaces the request's query and body with checked ones. */
function checkInput(request: FastifyRequest, route: RouteFacts): void {
  checkStorable([request.params, request.query]);
  request.query = readQuery(route.query ?? QueryShape, request.query);
  if (route.method === 'GET' || route.takes === 'bytes') return;
  checkStorable(request.body);
  if (route.takes !== 'object') request.body = readBody(route.body ?? BodyShape, request.body);
  else if (!isObject(request.body)) throw invalidRequest([{ loc: 'body', message: 'must be a JSON object' }]);
}

/** What stands between the listener and every `Route` handler. */
@Injectable()
export class RequestPipeline implements NestInterceptor {
  private lastTurn = Promise.resolve();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly database: Database,
  ) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const route = Reflect.getMetadata(ROUTE, context.getHandler()) as RouteFacts;
    const request = context.switchToHttp().getRequest<ApiRequest>();
    const reply = context.switchToHttp().getResponse<FastifyReply>();
    await this.takeTurn();
    const caller = await this.authenticator.identify(request);
    if (route.needs.length > 0) demand(caller, ...route.needs);
    checkInput(request, route);

    const origin = originOf(request, caller);
    const handle = (work: UnitOfWork): Promise<unknown> => {
      request.work = work;
      return lastValueFrom(next.handle());
    };
    if (route.method === 'GET' || route.readsOnly || route.takes === 'bytes')
      return of(await handle(this.database.view(origin)));
    const key = route.secret ? undefined : origin.idempotencyKey;
    if (key === undefined) return of(await this.database.transact(handle, origin));

    const fingerprint = fingerprintOf(request, caller);
    const answer = await this.database.transact(
      (work) =>
        once(work, this.database.engine, { key, fingerprint }, async () => {
          const body = JSON.stringify(await handle(work)) ?? '';
          return { status: reply.statusCode, body };
        }),
      origin,
    );
    if (answer.replayed) reply.header('idempotency-replayed', 'true');
    reply.status(answer.status).type('application/json');
    return of(answer.body);
  }

  /**
   * One request starts in each round of the event loop. Node accepts one connection in a round, so rounds
   * that served every waiting request would keep probes and newcomers out of a busy server.
   */
  private takeTurn(): Promise<void> {
    return (this.lastTurn = this.lastTurn.then(() => setImmediate()));
  }
}
