import type { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError, ifNotFound } from '../control-plane/errors.js';
import { collect } from '../control-plane/paging.js';
import { CodedError } from '../errors/errors.js';
import type { Page } from '../protocol/common.js';

export async function isBuiltIn(client: ControlPlaneClient): Promise<boolean> {
  return (await client.ext('GET', '/agents', undefined, { query: { limit: 1 } }).catch(ifNotFound)) !== null;
}

export function needsBuiltInServer(client: ControlPlaneClient, what: string): never {
  throw new CodedError(
    'not_built_in',
    `${what} needs the built-in server, and ${client.server} is another one.`,
  );
}

/** For `.catch()` on a call under `/api/ext`: tells a server that lacks the call from a record that is missing. */
export function builtInOnly(client: ControlPlaneClient, what: string): (error: unknown) => Promise<never> {
  return async (error) => {
    const missing = error instanceof ControlPlaneError && error.status === 404;
    if (missing && !(await isBuiltIn(client))) needsBuiltInServer(client, what);
    throw error;
  };
}

/** The items of a list under `/api/ext`. */
export function listOf<Item>(
  client: ControlPlaneClient,
  path: string,
  filter: object = {},
  maxItems = Infinity,
): Promise<Item[]> {
  const query = { ...filter, limit: Math.min(maxItems, 200) };
  return collect(
    (cursor) => client.ext<Page<Item>>('GET', path, undefined, { query: { ...query, cursor } }),
    {
      maxItems,
    },
  );
}
