import { currentSession, storeSession } from './session';
import { draftKey, store } from './stored';
import type { ErrorEnvelope } from './types';

/** A frozen server accepts the connection and then says nothing. */
const PATIENCE_SECONDS = 90;
/** What a proxy answers for a server that is down. */
const GATEWAY_STATUSES = [502, 503, 504];

export class RequestError extends Error {
  constructor(
    /** 0 when the server did not answer. */
    readonly status: number,
    readonly code: string,
    message: string,
    /** What is wrong with each field of the request, by the last part of its name. */
    readonly fields: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

export interface RequestOptions {
  /** Headers that take the place of the session. */
  proof?: Record<string, string>;
  idempotencyKey?: string;
  seconds?: number;
}

export const unreachable = (): RequestError =>
  new RequestError(0, 'unreachable', 'The server does not answer. Check that it is still running.');

function noAnswer(): never {
  throw unreachable();
}

/** `path` is relative to `/api`. A session that the server refuses is dropped, which shows the sign-in page. */
export async function request<Answer>(
  method: string,
  path: string,
  body?: object,
  { proof, idempotencyKey, seconds = PATIENCE_SECONDS }: RequestOptions = {},
): Promise<Answer> {
  const session = proof ? null : currentSession();
  const response = await fetch(`api/${path}`, {
    method,
    headers: {
      ...proof,
      ...(session && { 'X-Console-Session': session }),
      ...(idempotencyKey && { 'Idempotency-Key': idempotencyKey }),
      ...(body && { 'Content-Type': 'application/json' }),
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(seconds * 1000),
  }).catch(noAnswer);
  if (response.ok) return (await response.json().catch(noAnswer)) as Answer;
  if (response.status === 401 && session && session === currentSession()) storeSession(null);
  throw await refusal(response);
}

/** Posts something new. Until it has succeeded, the same request has the same key, so it never makes a second. */
export async function create<Answer>(path: string, body: object): Promise<Answer> {
  const name = draftKey(`sent/${path}`);
  const text = JSON.stringify(body);
  const [earlierKey, earlierText] = localStorage.getItem(name)?.split('\n') ?? [];
  // `randomUUID` is missing on a page that came by plain HTTP.
  const idempotencyKey =
    earlierText === text ? earlierKey : crypto.getRandomValues(new Uint32Array(4)).join('-');
  store(name, `${idempotencyKey}\n${text}`);
  const answer = await request<Answer>('POST', path, body, { idempotencyKey });
  store(name, null);
  return answer;
}

async function refusal(response: Response): Promise<RequestError> {
  const { status } = response;
  const { error } = (await response.json().catch(() => ({}))) as Partial<ErrorEnvelope>;
  if (!error?.code)
    return GATEWAY_STATUSES.includes(status)
      ? unreachable()
      : new RequestError(status, 'unknown', `The server answered ${status}.`);
  const faults = (error.details?.errors ?? []) as { loc?: string; message: string }[];
  const causes = faults.map(({ message }) => message).filter((cause) => !error.message.includes(cause));
  const fields = faults.map(({ loc, message }): [string, string] => [
    String(loc).replace(/.*\./, ''),
    message,
  ]);
  return new RequestError(
    status,
    error.code,
    [error.message, ...causes].join(' '),
    Object.fromEntries(fields),
  );
}
