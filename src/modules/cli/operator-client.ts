import { CodedError } from '../errors/errors.js';
import { createSecrets } from '../config/redaction.js';
import type { Settings } from '../config/settings.js';
import type { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { createClient } from '../control-plane/create-client.js';
import { findLocalServer } from '../host/local-server.js';

/** Long enough to ride out a dropped connection, and short enough for a person at a prompt. */
const RETRY_SECONDS = 1;

/** A client for an operator's command. The local operator key goes to the local server and nowhere else. */
export function operatorClient(settings: Settings): ControlPlaneClient {
  const { server, apiKey, retryWindow } = settings.connection;
  const common = {
    settings,
    secrets: createSecrets(settings),
    retrySeconds: Math.min(retryWindow, RETRY_SECONDS),
  };
  const local = findLocalServer(settings);
  if (local && (server === null || (server === local.url && apiKey === null))) {
    return createClient({ ...common, server: local.url, apiKey: local.operatorKey });
  }
  if (server !== null) return createClient(common);
  throw new CodedError(
    'no_server',
    `No Control Plane is running in ${settings.host.dataDir}. Start one with "cpa up" or "cpa serve", or set CONTROL_PLANE_SERVER.`,
  );
}
