import { isAbsolute } from 'node:path';
import type { Environment } from '../../config/settings.js';
import type { Redactor } from '../../portability/redactor.js';
import type { ContainedProcesses } from '../../process/contained-processes.js';
import type { OutputLine, ProcessExit, ProcessRequest } from '../../process/process-types.js';
import { createFolder } from '../../process/sandbox/toolchains.js';
import type { Conversation, Launcher, ProcessOptions, ProcessResult } from '../api/turn.js';
import type { Executor } from '../executor.js';
import type { AdapterParams } from '../loading/parameters.js';
import { AgentHome } from './agent-home.js';
import { ExitGrace } from './exit-grace.js';
import { ProcessOutput } from './process-output.js';

const LINE_BYTES = 8 * 1024 * 1024;

/** What all processes of one turn have in common. */
export interface LaunchSite extends Pick<
  ProcessRequest,
  'cwd' | 'owner' | 'env' | 'readable' | 'writable' | 'ports' | 'onOutput' | 'innerFailures'
> {
  readonly signal: AbortSignal;
  readonly resumeId?: string | null;
  /** The stand-ins and the gateways' addresses, which replace the operator's values. */
  readonly modelEnv?: Environment;
  /** Sees each line after the adapter, and answers whether it wants more. */
  readonly onLine?: (line: OutputLine) => boolean;
}

/** Starts an adapter's processes, and knows which of them are still running. */
export class AgentLauncher {
  private readonly pending = new Set<Promise<unknown>>();
  private readonly home: AgentHome;
  /** What the sandbox denied the turn's processes, in sentences. */
  readonly denials = new Set<string>();
  /** Whether the agent has said its last word. */
  hasFinished = false;
  private latest: ProcessOutput | undefined;

  constructor(
    private readonly processes: ContainedProcesses,
    private readonly redactor: Redactor,
    private readonly executor: Executor,
    private readonly site: LaunchSite,
  ) {
    this.home = new AgentHome(processes, executor, site);
  }

  /** What a plugin gets. Its functions work apart from the object, too. */
  forPlugin(): Launcher<AdapterParams> {
    return {
      params: this.executor.params,
      variables: { ...this.executor.variables, ...this.site.modelEnv },
      exec: (options) => this.track(this.exec(options)),
      converse: (options) => this.track(this.converse(options)),
    };
  }

  /** The plain output of the latest process, for a turn that was stopped before its adapter could report it. */
  printed(): string {
    return this.latest?.printed() ?? '';
  }

  /** Resolves when every process has ended. The site's signal is what ends them. */
  async settled(): Promise<void> {
    while (this.pending.size > 0) await Promise.allSettled(this.pending);
    await this.home.close();
  }

  private async exec(options: ProcessOptions): Promise<ProcessResult> {
    const grace = new ExitGrace();
    const onEvent: ProcessOptions['onEvent'] = (event) => {
      options.onEvent?.(event);
      this.hasFinished = options.isFinished?.() ?? false;
      grace.update(this.hasFinished);
    };
    const listeners = { ...options, onEvent: options.onEvent && onEvent };
    const output = (this.latest = new ProcessOutput(listeners, this.redactor));
    const signal = AbortSignal.any([this.site.signal, grace.signal]);
    const request = { ...(await this.request(options, output)), signal };
    const { input } = options;
    const running =
      typeof input === 'object' && input ? this.feed(request, input) : this.processes.run(request);
    const exit = await running.finally(() => grace.update(false));
    this.noteDenials(exit);
    this.site.signal.throwIfAborted();
    return output.result(grace.signal.aborted ? { ...exit, exitCode: 0 } : exit);
  }

  /** An input that fails has ended. */
  private async feed(request: ProcessRequest, input: AsyncIterable<string>): Promise<ProcessExit> {
    const process = await this.processes.start(request);
    const write = async (): Promise<void> => {
      for await (const piece of input) await process.write(piece);
    };
    const close = (): void => process.closeInput();
    write().then(close, close);
    return process.exited;
  }

  private async converse(options: ProcessOptions): Promise<Conversation> {
    const output = new ProcessOutput(options, this.redactor);
    const process = await this.processes.start(await this.request(options, output));
    const exited = this.track(
      process.exited.then((exit) => {
        this.noteDenials(exit);
        return output.result(exit);
      }),
    );
    return {
      exited,
      send: (message) => process.write(`${JSON.stringify(message)}\n`),
      end() {
        process.closeInput();
        return process.stop().then(() => exited);
      },
    };
  }

  private async request(
    { command, args = [], env, input, stopSignal, stateFolders = [] }: ProcessOptions,
    output: ProcessOutput,
  ): Promise<ProcessRequest> {
    const { site } = this;
    site.signal.throwIfAborted();
    if (!Array.isArray(args) || [command, ...(args as unknown[])].some((word) => typeof word !== 'string')) {
      throw new TypeError('What exec or converse is given must be { command, args }, all of them strings.');
    }
    const state = stateFolders
      .filter((folder) => folder !== undefined)
      .filter((folder) => isAbsolute(folder));
    for (const folder of state) createFolder(folder);
    const home = await this.home.accessFor(command);
    return {
      ...site,
      ...home,
      command,
      args,
      input: typeof input === 'string' ? input : undefined,
      stopSignal,
      env: { ...site.modelEnv, ...env, ...home.env, ...site.env },
      credentials: this.executor.passed,
      readable: [...(site.readable ?? []), ...home.readable],
      writable: [...(site.writable ?? []), ...home.writable, ...state],
      maxLineBytes: LINE_BYTES,
      onLine: (line) => {
        const wanted = output.take(line);
        return site.onLine?.(line) || wanted;
      },
    };
  }

  private noteDenials({ denials = [] }: ProcessExit): void {
    for (const denial of denials) this.denials.add(denial);
  }

  /** Also keeps a promise that a plugin forgot from becoming an unhandled rejection. */
  private track<Result>(work: Promise<Result>): Promise<Result> {
    this.pending.add(work);
    const forget = (): boolean => this.pending.delete(work);
    work.then(forget, forget);
    return work;
  }
}
