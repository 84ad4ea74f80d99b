import type { SettingsSources } from '../../config/settings-sources.js';
import { CodedError, SettingsError } from '../../errors/errors.js';
import type { Profile } from '../../config/profile.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { createClient } from '../../control-plane/create-client.js';
import { startCore } from '../../host/core.js';
import { RunnerLauncher } from '../../host/runner-launcher.js';
import { SupervisorModule } from '../../host/supervisor.module.js';
import type { ReserveTaskBody } from '../../protocol/ext.js';
import type { Task } from '../../protocol/tasks.js';
import { LocalAccess } from '../../server/access/local-access.js';
import { guardListener } from '../../server/console/guard-listener.js';
import { prepareServer } from '../../server/http/prepare-server.js';
import { ServerModule } from '../../server/server.module.js';
import { TaskNumbersModule } from '../../server/tasks/task-numbers.module.js';
import { publicIdFault } from '../../workspace/pool-layout.js';
import { forgeLoop } from '../../host/forge-loop.js';
import { Database } from '../../server/store/database.js';
import { startHost } from '../../host/host.js';
import { localProfile } from '../daemon/profiles.js';
import { StopSignals } from '../../host/stop-signals.js';
import { print, printJson } from '../output.js';
import { readDescription } from '../task/add-task.js';
import { describeResult, readResult } from './exec-result.js';
import { LiveProgress } from './live-progress.js';
import { awaitPullRequest } from './pull-request.js';

interface ExecOptions {
  readonly repo?: string;
  readonly id?: string;
  readonly description?: string;
  readonly descriptionFile?: string;
  readonly base?: string;
  readonly json?: boolean;
}

/** `cpa exec`: one attempt at one task, on a Control Plane that lives as long as the command. */
export async function exec(sources: SettingsSources, title: string, options: ExecOptions): Promise<void> {
  const progress = new LiveProgress(process.stderr);
  const core = await startCore(sources, ({ environment }) =>
    environment.CONTROL_PLANE_LOG_LEVEL?.trim() ? {} : { level: 'warn', destination: progress },
  );
  const request = await requestOf(title, options);
  const profile = withoutSkills(await localProfile(core.settings, options.repo));
  const signals = new StopSignals({ patient: false }).listen();
  // A new task is numbered after the repository's task branches.
  const numbers = TaskNumbersModule.forRoot(options.id ? [] : (profile.pool?.repositories ?? []));
  const loop = await forgeLoop(core.settings, {
    repositories: profile.pool?.repositories ?? [],
    polls: false,
  });
  const host = await startHost(core, {
    modules: [ServerModule, numbers, ...loop, SupervisorModule.forRoot(signals)],
    address: '127.0.0.1',
    ports: [0],
    async prepare(app) {
      guardListener(app);
      await prepareServer(app);
    },
  });
  try {
    const clientFor = async (name: 'operator' | 'exec'): Promise<ControlPlaneClient> =>
      createClient({ ...core, server: host.url, apiKey: await host.app.get(LocalAccess).keyFor(name) });
    const [operator, client] = [await clientFor('operator'), await clientFor('exec')];
    const reserve = (): Promise<Task> => operator.ext<Task>('POST', '/tasks:reserve', request);
    await host.app.get(RunnerLauncher).withRunner({ client, profile }, async (runner) => {
      const attempt = await runner.attemptOnce(options.id, reserve, (started) => progress.follow(started));
      const { forge, isOwed } = await awaitPullRequest(
        host.app.get(Database),
        attempt.run.taskId,
        core.settings,
      );
      const result = { ...(await readResult(operator, attempt.run)), ...(forge && { forge }) };
      if (options.json) printJson(result);
      else print(...describeResult(result));
      process.exitCode = attempt.outcome === 'succeeded' && !isOwed ? 0 : 1;
    });
  } catch (error) {
    if (options.json && error instanceof CodedError && !(error instanceof SettingsError))
      printJson({ task: null, run: null, checkpoints: [], artifacts: [] });
    throw error;
  } finally {
    await host.app.close();
  }
}

async function requestOf(title: string, options: ExecOptions): Promise<ReserveTaskBody> {
  if (!title.trim()) throw new SettingsError('The title is empty. Say in one line what to do.');
  const fault = options.id === undefined ? null : publicIdFault(options.id);
  if (fault) throw new SettingsError(fault);
  return {
    title,
    publicId: options.id,
    description: await readDescription(options),
    customFields: options.base === undefined ? undefined : { baseBranch: options.base },
  };
}

function withoutSkills(profile: Profile): Profile {
  return { ...profile, skills: { ...profile.skills, protocols: [], local: [] } };
}
