import { CodedError } from '../errors/errors.js';
import { createSecrets } from '../config/redaction.js';
import type { Settings } from '../config/settings.js';
import type { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { createClient } from '../control-plane/create-client.js';
import { findLocalServer } from '../host/local-server.js';
import { note } from './output.js';
import { isSameServer, savedLogin } from './people/saved-login.js';

/** Long enough to ride out a dropped connection, and short enough for a person at a prompt. */
const RETRY_SECONDS = 1;

/**
 * A client for an operator's command. Variables outrank this machine's server, which outranks a login to another.
 * The local operator key and a login's key each go to their own server and nowhere else.
 */
export function operatorClient(settings: Settings): ControlPlaneClient {
  const { server, apiKey, retryWindow } = settings.connection;
  const common = {
    settings,
    secrets: createSecrets(settings),
    retrySeconds: Math.min(retryWindow, RETRY_SECONDS),
  };
  const local = findLocalServer(settings);
  const login = savedLogin(settings);
  const isOverridden = server !== null && (apiKey !== null || settings.iam.url !== null);
  if (login && !isOverridden && isSameServer(login.server, server ?? local?.url ?? login.server))
    return createClient({ ...common, ...login });
  if (local && login && server === null) note(`Using the server on this machine, not ${login.server}.`);
  if (local && (server === null || (server === local.url && apiKey === null))) {
    return createClient({ ...common, server: local.url, apiKey: local.operatorKey });
  }
  if (server !== null) return createClient(common);
  throw new CodedError(
    'no_server',
    `No Control Plane is running in ${settings.host.dataDir}. Start one with "cpa up" or "cpa serve". For one with another --data-dir, set CONTROL_PLANE_DATA_DIR; for one elsewhere, use "cpa login" or set CONTROL_PLANE_SERVER.`,
  );
}
