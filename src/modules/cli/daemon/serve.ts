import type { SettingsSources } from '../../config/settings-sources.js';
import { HealthBoard } from '../../health/health-board.js';
import { startCore } from '../../host/core.js';
import { secretsInUrls } from '../../portability/environment-secrets.js';
import { print } from '../output.js';
import { BuiltInServer } from '../../host/built-in-server.js';
import { StopSignals } from '../../host/stop-signals.js';
import { consoleLine } from './console-line.js';

/** `cpa serve`: the built-in Control Plane alone. */
export async function serve(
  sources: SettingsSources,
  { repo = [] }: { repo?: readonly string[] },
): Promise<void> {
  const core = await startCore(sources);
  for (const password of repo.flatMap(secretsInUrls)) core.secrets.add(password);
  const signals = new StopSignals({ patient: false }).listen();
  const server = await BuiltInServer.startPatiently(core, signals.signal, repo);
  if (!server) return;
  try {
    server.app.get(HealthBoard).markStarted();
    print(await consoleLine(server));
    core.log.info('Listening', { url: server.url });
    await signals.received();
  } finally {
    await server.close();
  }
}
