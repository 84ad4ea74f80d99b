import { CodedError } from '../../errors/errors.js';
import type { JsonObject } from '../../protocol/common.js';

/** A refusal in the protocol's terms. Throwing one undoes the request's transaction. */
export class ApiError extends CodedError {
  constructor(
    readonly status: number,
    code: string,
    message: string,
    readonly details: JsonObject = {},
  ) {
    super(code, message);
  }
}

export interface RequestProblem {
  loc: string;
  message: string;
}

const LISTED_PROBLEMS = 20;

export function invalidRequest(problems: readonly RequestProblem[]): ApiError {
  const errors = problems.slice(0, LISTED_PROBLEMS);
  const summary = errors.map(({ loc, message }) => `${loc}: ${message}`).join('; ');
  return new ApiError(400, 'invalid_request', `The request is not valid. ${summary}`, { errors });
}

export function forbidden(code: string, message: string, details?: JsonObject): ApiError {
  return new ApiError(403, code, message, details);
}

export function notFound(noun: string, name: string): ApiError {
  return new ApiError(404, 'not_found', `There is no ${noun} ${name}.`);
}

export function conflict(code: string, message: string, details?: JsonObject): ApiError {
  return new ApiError(409, code, message, details);
}

export function unprocessable(code: string, message: string, details?: JsonObject): ApiError {
  return new ApiError(422, code, message, details);
}
