import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { execa } from 'execa';
import { isDiskFull, messageOf } from '../errors/errors.js';
import { RunnerPaths } from '../config/folders.js';
import { Log } from '../logging/log.js';
import type { Readiness } from '../config/readiness.js';
import { type Environment, Settings } from '../config/settings.js';
import { allowedEnvironment, pickVariables } from './environment.js';
import { ProcessTree, MARK_VARIABLE, markingCommand, newMark } from './linux/process-tree.js';
import { findProgram } from './find-program.js';
import { ProcessLedger } from './linux/process-ledger.js';
import { liveProcess, lowerSessionPriority } from './linux/process-table.js';
import {
  type ContainedProcess,
  ProcessError,
  type ProcessExit,
  type ProcessRequest,
} from './process-types.js';
import { type Launch, RunningProcess } from './running-process.js';
import { HostSandbox } from './sandbox/host-sandbox.js';
import type { PrivateFolders } from './sandbox/private-folders.js';
import { Sandbox, type SandboxStatus } from './sandbox/sandbox.js';

const GRACE_SECONDS = 5;

/** Runs every program that the daemon does not trust: agents, `setup`, checks and local skills. */
@Injectable()
export class ContainedProcesses implements OnModuleInit, OnApplicationShutdown {
  private readonly allowed: Environment;
  private readonly ledger: ProcessLedger;
  private status: SandboxStatus | undefined;
  private readonly running = new Set<ContainedProcess>();

  constructor(
    private readonly settings: Settings,
    private readonly log: Log,
    paths: RunnerPaths,
    private readonly sandbox: Sandbox = new HostSandbox(settings, log, paths),
  ) {
    this.allowed = allowedEnvironment(settings.environment, settings.agent.passEnv);
    this.ledger = new ProcessLedger(join(paths.runtime, 'processes'));
  }

  /** Finds out whether the sandbox works. Outside Nest, call it before `readiness`. */
  async onModuleInit(): Promise<void> {
    this.status = await this.sandbox.status();
    if (!this.status.backend)
      this.log.warn('No sandbox: an agent can read and write all that the runner can');
  }

  /** Each owner's home and temporary files. */
  get privateFolders(): PrivateFolders {
    return this.sandbox.privateFolders;
  }

  async isSandboxed(): Promise<boolean> {
    this.status = await this.sandbox.status().catch((cause: unknown) => {
      throw new ProcessError('sandbox_unavailable', messageOf(cause), { cause });
    });
    return this.status.backend !== null;
  }

  /** Landlock hides a socket only on the newest kernels. With no sandbox there is nothing to keep from a process. */
  get exposesSockets(): boolean {
    return this.status?.backend !== 'bubblewrap' && this.status?.backend !== null;
  }

  /** Whether a process can find one folder at the path of another. */
  get canMount(): boolean {
    return this.status?.backend === 'bubblewrap';
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled([...this.running].map((contained) => contained.stop()));
  }

  /** Runs a process to its end. It throws only a `ProcessError`, or what `onLine` threw. */
  async run(request: ProcessRequest): Promise<ProcessExit> {
    if (request.signal?.aborted) return { ending: 'stopped', exitCode: 143, stderrTail: '' };
    const contained = await this.start(request);
    contained.closeInput();
    return contained.exited;
  }

  /** Starts a process that is spoken to over stdin and stdout. */
  async start(request: ProcessRequest): Promise<ContainedProcess> {
    const mark = newMark();
    await this.isSandboxed();
    const launch = await this.launch(request, mark).catch((error: unknown) => {
      this.forget(mark);
      if (error instanceof ProcessError) throw error;
      const message = `${request.command} could not be started: ${messageOf(error)}`;
      throw new ProcessError(isDiskFull(error) ? 'disk_full' : 'start_failed', message, { cause: error });
    });
    const contained = new RunningProcess(launch, request);
    this.running.add(contained);
    const settled = (outcome: unknown): void => {
      this.running.delete(contained);
      // The record of survivors stays, so that the next daemon tries again.
      if (!(outcome instanceof ProcessError)) this.forget(mark);
    };
    contained.exited.then(settled, settled);
    return contained;
  }

  /** Ends what a dead daemon left running, for one owner or for all. Answers the number of processes ended. */
  async reap(owner?: string): Promise<number> {
    const count = await this.ledger.reap(owner);
    if (count > 0) this.log.warn('Ended processes that a killed runner left behind', { count, owner });
    return count;
  }

  readiness(): Readiness {
    const { backend = null, gaps = [] } = this.status ?? {};
    const details = backend ? { sandbox: true, backend } : { sandbox: false };
    return { ready: true, details: { ...details, ...(gaps.length > 0 && { reason: gaps.join(' ') }) } };
  }

  private async launch(request: ProcessRequest, mark: string): Promise<Launch> {
    const { command, args = [], cwd, graceSeconds = GRACE_SECONDS } = request;
    const credentials = pickVariables(this.settings.environment, request.credentials ?? []);
    const env: Environment = {
      ...this.allowed,
      ...credentials,
      ...request.env,
      PWD: cwd,
      [MARK_VARIABLE]: mark,
    };
    const program = findProgram(command, env.PATH, cwd);
    if (!program) {
      throw new ProcessError(
        'command_not_found',
        `${command} is not an executable file, nor a program on PATH.`,
      );
    }
    const enclosure = await this.sandbox.enclose({ ...request, program, graceSeconds, env });
    const marking = enclosure?.supervises ? [] : markingCommand(mark);
    const [file = program, ...rest] = [...marking, ...(enclosure?.command ?? []), program, ...args];
    try {
      this.ledger.add(mark, request.owner);
      // A session of its own keeps the process away from the daemon's terminal, and from its Ctrl-C.
      const options = { cwd, env: { ...env, ...enclosure?.env }, extendEnv: false, detached: true };
      const child = execa(file, rest, { ...options, buffer: false, reject: false });
      if (child.pid === undefined) throw new Error((await child).originalMessage);
      if (request.background) lowerSessionPriority(child.pid);
      const { started } = liveProcess(child.pid) ?? this.ledger.daemon;
      return { child, tree: new ProcessTree(mark, started, child.pid), enclosure, graceSeconds };
    } catch (error) {
      await enclosure?.close();
      throw error;
    }
  }

  private forget(mark: string): void {
    try {
      this.ledger.remove(mark);
    } catch (error) {
      this.log.warn('The record of an ended process could not be removed', { err: error });
    }
  }
}
