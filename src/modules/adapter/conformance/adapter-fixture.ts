import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StrayErrors } from '../../concurrency/stray-errors.js';
import type { CoreServices } from '../../config/core-services.js';
import { RunnerPaths } from '../../config/folders.js';
import { createRedactor } from '../../config/redaction.js';
import type { Environment } from '../../config/settings.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { sandboxIfAny } from '../../process/sandbox/backends.js';
import { Executor } from '../executor.js';
import { PluginRegistry } from '../plugin-registry.js';
import { RuntimeFiles } from '../runtime-files.js';
import { TurnRecord } from '../trace/turn-record.js';
import { BlockedSignal } from '../turn/blocked-signal.js';
import type { Ending } from '../turn/ending.js';
import { TurnDriver } from '../turn/turn-driver.js';
import { coreOf } from './core.js';

export interface FixtureTurn {
  readonly prompt: string;
  readonly environment?: Environment;
  readonly resumeId?: string | null;
  readonly signal?: AbortSignal;
}

export interface PlayedTurn extends Ending {
  readonly record: TurnRecord;
}

/** Runs an adapter's turns as a runner would, in a throw-away folder and with no Control Plane. */
export class AdapterFixture {
  readonly runId = randomUUID();
  readonly directory: string;
  readonly home: string;
  private sandbox: Promise<string> | undefined;

  private constructor(
    private readonly root: string,
    private readonly plugins: PluginRegistry,
    private readonly adapterName: string,
  ) {
    this.directory = join(root, 'copy');
    this.home = join(root, 'home');
  }

  static async open(
    adapterName: string,
    plugin: string | undefined,
    environment: Environment,
  ): Promise<AdapterFixture> {
    const plugins = await PluginRegistry.load(
      coreOf({ ...environment, CONTROL_PLANE_AGENT_PLUGINS: plugin }),
    );
    const fixture = new AdapterFixture(
      await realpath(await mkdtemp(join(tmpdir(), 'cpa-conformance-'))),
      plugins,
      adapterName,
    );
    await Promise.all([mkdir(fixture.directory), mkdir(fixture.home)]);
    return fixture;
  }

  get adapter(): Executor['adapter'] {
    return this.plugins.adapter(this.adapterName);
  }

  executor(environment: Environment): Executor {
    return new Executor(this.adapter, null, this.core(environment));
  }

  async play({ prompt, environment = {}, resumeId = null, signal }: FixtureTurn): Promise<PlayedTurn> {
    const CONTROL_PLANE_AGENT_SANDBOX = await (this.sandbox ??= sandboxIfAny(this.core({}).settings));
    const core = this.core({ CONTROL_PLANE_AGENT_SANDBOX, ...environment });
    const { settings, log, secrets } = core;
    const executor = new Executor(this.adapter, null, core);
    const redactor = createRedactor(settings, secrets);
    const paths = new RunnerPaths(settings, null);
    const files = new RuntimeFiles(settings, log, paths, executor);
    const processes = new ContainedProcesses(settings, log, paths);
    const scratch = await files.makeScratch();
    const record = new TurnRecord(redactor, true, () => undefined);
    const ending = await new TurnDriver(
      executor,
      processes,
      files,
      new StrayErrors(),
      redactor,
      secrets,
      log,
    ).drive({
      task: { id: randomUUID(), publicId: 'TASK-1', title: 'A check', description: prompt, customFields: {} },
      run: { id: this.runId, attempt: resumeId ? 2 : 1 },
      directory: this.directory,
      signal: signal ?? new AbortController().signal,
      blocked: new BlockedSignal(scratch),
      mcp: null,
      readable: [],
      mounts: {},
      ...{ prompt, resumeId, scratch, record },
    });
    await files.remove(scratch);
    return { ...ending, record };
  }

  async close(): Promise<void> {
    await this.plugins.close();
    await rm(this.root, { recursive: true, force: true });
  }

  private core(environment: Environment): CoreServices {
    return coreOf({ HOME: this.home, CONTROL_PLANE_DATA_DIR: join(this.root, 'data'), ...environment });
  }
}
