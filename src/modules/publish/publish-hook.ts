import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings.js';

export interface HookInput {
  /** Without credentials. */
  readonly url: string;
  readonly branch: string;
  readonly commit: string;
  readonly repositoryKey: string | null;
}

export interface HookVeto {
  /** The hook asks to be asked again later. */
  readonly deferred: boolean;
  readonly reason: string;
}

const DEFER = 75;
const LIMIT_SECONDS = 60;

/** The operator's command that may veto a push. It runs without a shell, and reads the push as JSON. */
@Injectable()
export class PublishHook {
  constructor(private readonly settings: Settings) {}

  /** Null when the push may go. A hook that cannot give an answer refuses. */
  async veto(input: HookInput, signal?: AbortSignal): Promise<HookVeto | null> {
    const line = this.settings.runner.publishHook;
    if (!line) return null;
    const [{ execa }, { split }] = await Promise.all([import('execa'), import('shlex')]);
    const [command = '', ...args] = split(line);
    const { exitCode, stdout, timedOut, code } = await execa(command, args, {
      input: JSON.stringify(input),
      env: this.settings.environment,
      extendEnv: false,
      stderr: 'ignore',
      timeout: LIMIT_SECONDS * 1000,
      killSignal: 'SIGKILL',
      cancelSignal: signal,
      reject: false,
    });
    signal?.throwIfAborted();
    if (exitCode === 0) return null;
    const failure = timedOut
      ? `it gave no answer within ${LIMIT_SECONDS} s`
      : exitCode === undefined
        ? `it could not be run (${code})`
        : `status ${exitCode}`;
    return { deferred: exitCode === DEFER, reason: stdout.trim().split('\n')[0]?.slice(0, 300) || failure };
  }
}
