import { type ArgumentsHost, Catch, HttpException } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Log } from '../../logging/log.js';
import type { ErrorEnvelope } from '../../protocol/common.js';
import { Database } from '../store/database.js';
import { ApiError, invalidRequest } from './api-error.js';
import { requestIdOf } from './headers.js';

/** What the listener refused before any handler ran. */
function fromListener(error: HttpException): ApiError {
  const status = error.getStatus();
  if (status === 404) return new ApiError(404, 'not_found', error.message);
  if (status === 413) return new ApiError(413, 'request_too_large', 'A JSON body may have 1 MiB at most.');
  if (status === 415)
    return invalidRequest([{ loc: 'header.Content-Type', message: 'must be application/json' }]);
  return new ApiError(status, 'invalid_request', error.message);
}

/** Puts the API's failures in the protocol's envelope, and leaves other paths of the listener to Nest. */
@Catch()
export class ErrorEnvelopeFilter extends BaseExceptionFilter {
  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {
    super();
  }

  override catch(error: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<FastifyRequest>();
    if (!(error instanceof ApiError) && !request.url.startsWith('/api/')) return super.catch(error, host);
    const requestId = requestIdOf(request);
    const { status, code, message, details } = this.translate(error, requestId);
    const envelope: ErrorEnvelope = { error: { code, message, details, requestId } };
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    if (details.retryAfterSeconds) reply.header('retry-after', details.retryAfterSeconds);
    void reply.status(status).type('application/json').send(envelope);
  }

  private translate(error: unknown, requestId: string): ApiError {
    if (error instanceof ApiError) return error;
    if (error instanceof HttpException) return fromListener(error);
    if (this.database.engine.classify(error)) {
      this.log.debug('The database refused a request', { err: error, requestId });
      return new ApiError(
        503,
        'database_unavailable',
        'The database is unreachable, busy or full. Try again.',
      );
    }
    this.log.error('A request failed', { err: error, requestId });
    return new ApiError(500, 'internal_error', "The request failed. The server's log has the cause.");
  }
}
