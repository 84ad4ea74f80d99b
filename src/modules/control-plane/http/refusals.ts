import type { IncomingMessage } from 'node:http';
import { ControlPlaneError } from '../errors.js';
import type { ErrorEnvelope } from '../../protocol/common.js';
import { readJson } from './transport.js';

const PASSING_STATUSES = [429, 502, 503, 504];

export function isSuccess({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}

/** Reads a failed answer: the Control Plane's envelope, IAM's `{detail}`, or whatever a gateway sent. */
export async function readRefusal(response: IncomingMessage, sender: string): Promise<ControlPlaneError> {
  const status = response.statusCode ?? 0;
  const body = (await readJson(response)) as
    (Partial<ErrorEnvelope> & { detail?: unknown }) | null | undefined;
  if (typeof body?.error?.code === 'string') {
    const { code, message, details, requestId } = body.error;
    // A server without content storage answers 503 for good.
    const transient =
      code === 'idempotency_in_flight' ||
      (PASSING_STATUSES.includes(status) && code !== 'content_store_unavailable');
    return new ControlPlaneError({
      status,
      code,
      message: `${message || code}${fieldFaults(details?.errors, message || '')}`,
      details: details ?? {},
      transient,
      requestId,
    });
  }
  const code =
    typeof body?.detail === 'string' && /^\w{1,100}$/.test(body.detail) ? body.detail : `http_${status}`;
  const hint = status >= 300 && status < 400 ? ' Redirects are not followed: set the final address.' : '';
  const message = `${sender} answered ${status} (${code}).${hint}`;
  return new ControlPlaneError({ status, code, message, transient: status >= 500 || status === 429 });
}

/** Taimen's edge redirects a path that it does not know to its console. Other gateways have an error page for it. */
export function notFoundIfUnrouted(refusal: ControlPlaneError): ControlPlaneError {
  if (!/^http_(3\d\d|40[45])$/.test(refusal.code)) return refusal;
  return new ControlPlaneError({ status: 404, code: 'not_found', message: refusal.message });
}

/** The JSON of a successful answer; null for 204. */
export async function readAnswer(response: IncomingMessage, sender: string): Promise<unknown> {
  const body = await readJson(response);
  if (body === undefined || (body === null && response.statusCode !== 204)) {
    const message = `${sender} did not answer with JSON. Check that its address is right.`;
    throw new ControlPlaneError({ status: response.statusCode ?? 0, code: 'invalid_response', message });
  }
  return body;
}

/** The faults that the server's own message does not name already. */
function fieldFaults(errors: unknown, said: string): string {
  if (!Array.isArray(errors)) return '';
  const faults = (errors as { loc?: string | string[]; message?: string }[])
    .slice(0, 5)
    .map((fault) => `${[fault?.loc].flat().join('.')}: ${fault?.message}`)
    .filter((fault) => !said.includes(fault));
  return faults.length > 0 ? ` (${faults.join('; ')})` : '';
}
