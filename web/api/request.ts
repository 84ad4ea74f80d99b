import { currentSession, storeSession } from './session';
import type { ErrorEnvelope } from './types';

export class RequestError extends Error {
  constructor(
    /** 0 when the server did not answer. */
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/**
 * `path` is relative to `/api`, and `proof` holds headers that take the place of the session.
 * A session that the server refuses is dropped, which shows the sign-in page.
 */
export async function request<Answer>(
  method: string,
  path: string,
  body?: object,
  proof?: Record<string, string>,
): Promise<Answer> {
  const session = proof ? null : currentSession();
  const response = await fetch(`api/${path}`, {
    method,
    headers: {
      ...proof,
      ...(session && { 'X-Console-Session': session }),
      ...(body && { 'Content-Type': 'application/json' }),
    },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new RequestError(0, 'unreachable', 'The server does not answer. Check that it is still running.');
  });
  if (response.ok) return (await response.json()) as Answer;
  if (response.status === 401 && session && session === currentSession()) storeSession(null);
  throw await refusal(response);
}

async function refusal(response: Response): Promise<RequestError> {
  const { error } = (await response.json().catch(() => ({}))) as Partial<ErrorEnvelope>;
  if (!error) return new RequestError(response.status, 'unknown', `The server answered ${response.status}.`);
  const fields = (error.details?.errors ?? []) as { message: string }[];
  const causes = fields.map(({ message }) => message).filter((cause) => !error.message.includes(cause));
  return new RequestError(response.status, error.code, [error.message, ...causes].join(' '));
}
