import type { SettingsSources } from '../../config/settings-sources.js';
import { BuiltInServer } from '../../host/built-in-server.js';
import { startCore } from '../../host/core.js';
import { StopSignals } from '../../host/stop-signals.js';
import { Supervisor } from '../../host/supervisor.js';
import { SupervisorModule } from '../../host/supervisor.module.js';
import { RepositoryDirectory } from '../../server/repositories/repository-directory.js';
import { print } from '../output.js';
import { consoleLine } from './console-line.js';
import { describedAgents, plainRunner } from './up-agents.js';

interface UpOptions {
  readonly repo?: readonly string[];
  readonly agent?: readonly string[];
}

/** `cpa up`: the built-in Control Plane, its runners and the console. */
export async function up(sources: SettingsSources, { repo = [], agent }: UpOptions): Promise<void> {
  const core = await startCore(sources);
  const { settings } = core;
  const team = await (agent ? describedAgents(settings, agent, repo) : plainRunner(settings, repo));
  const onDrain = (): void =>
    core.log.info('Stopping once the runs in flight have ended. A second signal stops them now');
  const signals = new StopSignals({ patient: true, onDrain }).listen();
  const server = await BuiltInServer.startPatiently(
    core,
    signals.signal,
    team.repositories,
    SupervisorModule.forRoot(signals),
  );
  if (!server) return;
  const runnersStarted = server.app.get(RepositoryDirectory).expectRunners();
  const greet = async (): Promise<void> => {
    print(await consoleLine(server), 'Add a task there, or with: cpa task add "<title>"');
    core.log.info('Listening', { url: server.url });
    runnersStarted();
  };
  try {
    await server.app.get(Supervisor).serveAll(await team.enrol(server), greet);
  } finally {
    await server.close();
  }
}
