import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pTimeout from 'p-timeout';
import type { CoreServices } from '../config/core-services.js';
import { messageOf } from '../errors/errors.js';
import type { Profile } from '../config/profile.js';
import { createRedactor } from '../config/redaction.js';
import { readTextFile } from '../config/text-file.js';
import { ContainedProcesses } from '../process/contained-processes.js';
import type { Adapter, CheckResult } from './api/adapter.js';
import { withDeadline } from './deadline.js';
import { Executor } from './executor.js';
import { AgentLauncher } from './turn/agent-launcher.js';

const DIAGNOSIS_SECONDS = 60;

/** Whether an adapter's settings are good, and its agent installed and logged in as a turn would find it. */
export async function diagnoseAdapter(
  adapter: Adapter,
  profile: Profile,
  core: CoreServices,
): Promise<CheckResult> {
  const { settings, log, secrets } = core;
  const cwd = await mkdtemp(join(tmpdir(), 'cpa-doctor-'));
  let launcher: AgentLauncher | undefined;
  try {
    const executor = new Executor(adapter, profile.executor.params, core);
    if (executor.params.promptFile) await readTextFile(executor.params.promptFile);
    const processes = new ContainedProcesses(settings, log, profile);
    return await withDeadline(new AbortController().signal, DIAGNOSIS_SECONDS, (signal) => {
      launcher = new AgentLauncher(processes, createRedactor(settings, secrets), executor, {
        cwd,
        owner: 'doctor',
        signal,
      });
      return pTimeout(ask(executor, launcher), { milliseconds: Infinity, signal });
    });
  } catch (error) {
    return { ready: false, cause: secrets.mask(messageOf(error)) };
  } finally {
    await launcher?.settled();
    await rm(cwd, { recursive: true, force: true });
  }
}

async function ask(executor: Executor, launcher: AgentLauncher): Promise<CheckResult> {
  const checked = await executor.check();
  return (checked.ready && (await executor.adapter.diagnose?.(launcher.forPlugin()))) || checked;
}
