/** The source of a bearer token. */
export interface Credential {
  token(signal?: AbortSignal): Promise<string>;
  /** Forgets a token that a server refused. True when `token()` can then give another. */
  discard(token: string): boolean;
}

export function fixedKey(key: string): Credential {
  return { token: () => Promise.resolve(key), discard: () => false };
}
