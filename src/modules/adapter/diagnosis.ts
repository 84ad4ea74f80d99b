import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pTimeout from 'p-timeout';
import { Injectable } from '@nestjs/common';
import type { ExecutorConfig } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { messageOf } from '../errors/errors.js';
import { readTextFile } from '../config/text-file.js';
import { Redactor } from '../portability/redactor.js';
import { Secrets } from '../portability/secrets.js';
import { ContainedProcesses } from '../process/contained-processes.js';
import type { Adapter, CheckResult } from './api/adapter.js';
import { withDeadline } from './deadline.js';
import { Executor } from './executor.js';
import { AgentLauncher } from './turn/agent-launcher.js';

const DIAGNOSIS_SECONDS = 60;

/** Whether an adapter's settings are good, and its agent installed and logged in as a turn would find it. */
@Injectable()
export class AdapterDiagnosis {
  constructor(
    private readonly processes: ContainedProcesses,
    private readonly settings: Settings,
    private readonly secrets: Secrets,
    private readonly redactor: Redactor,
  ) {}

  /** The adapter with its settings, as a runner would have it. */
  executor(adapter: Adapter, params: ExecutorConfig['params']): Executor {
    return new Executor(adapter, params, { settings: this.settings, secrets: this.secrets });
  }

  async of(adapter: Adapter, params: ExecutorConfig['params']): Promise<CheckResult> {
    const { processes, redactor, secrets } = this;
    const cwd = await mkdtemp(join(tmpdir(), 'cpa-doctor-'));
    let launcher: AgentLauncher | undefined;
    try {
      const executor = this.executor(adapter, params);
      if (executor.params.promptFile) await readTextFile(executor.params.promptFile);
      return await withDeadline(new AbortController().signal, DIAGNOSIS_SECONDS, (signal) => {
        launcher = new AgentLauncher(processes, redactor, executor, { cwd, owner: 'doctor', signal });
        return pTimeout(ask(executor, launcher), { milliseconds: Infinity, signal });
      });
    } catch (error) {
      return { ready: false, cause: secrets.mask(messageOf(error)) };
    } finally {
      await launcher?.settled();
      await rm(cwd, { recursive: true, force: true });
    }
  }
}

async function ask(executor: Executor, launcher: AgentLauncher): Promise<CheckResult> {
  const checked = await executor.check();
  return (checked.ready && (await executor.adapter.diagnose?.(launcher.forPlugin()))) || checked;
}
