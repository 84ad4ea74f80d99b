import type { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../control-plane/errors.js';
import { collect } from '../control-plane/paging.js';
import type { Page } from '../protocol/common.js';
import { allAgents, needsBuiltInServer } from './agent/manage-agents.js';

/** For `.catch()` on a call under `/api/ext`: tells a server that lacks the call from a record that is missing. */
export function builtInOnly(client: ControlPlaneClient, what: string): (error: unknown) => Promise<never> {
  return async (error) => {
    const missing = error instanceof ControlPlaneError && error.status === 404;
    if (missing && !(await allAgents(client))) needsBuiltInServer(client, what);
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
