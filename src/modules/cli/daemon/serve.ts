import type { Settings } from '../../config/settings.js';
import { secretsInUrls } from '../../portability/environment-secrets.js';
import { print } from '../output.js';
import { BuiltInServer } from './built-in-server.js';
import { createFoundation } from './foundation.js';
import { StopSignals } from './stop-signals.js';

/** `cpa serve`: the built-in Control Plane alone. */
export async function serve(settings: Settings, { repo = [] }: { repo?: readonly string[] }): Promise<void> {
  const foundation = createFoundation(settings);
  for (const password of repo.flatMap(secretsInUrls)) foundation.secrets.add(password);
  const signals = new StopSignals({ patient: false });
  const server = await BuiltInServer.start(foundation, repo);
  try {
    print(`Console: ${await server.signInLink()}`);
    foundation.log.info('Listening', { url: server.url });
    await signals.received();
  } finally {
    await server.close();
  }
}
