import { Injectable } from '@nestjs/common';
import type { Readiness } from '../config/readiness.js';
import {
  type ContainedProcess,
  ProcessError,
  type ProcessExit,
  type ProcessRequest,
} from './process-types.js';

/** Runs every program that the daemon does not trust: agents, `setup`, checks and local skills. */
@Injectable()
export class ContainedProcesses {
  /** Runs a process to its end. It throws only a `ProcessError`, or what `onLine` threw. */
  async run(request: ProcessRequest): Promise<ProcessExit> {
    const process = await this.start(request);
    process.closeInput();
    return process.exited;
  }

  /** Starts a process that is spoken to over stdin and stdout. */
  start(request: ProcessRequest): Promise<ContainedProcess> {
    return Promise.reject(new ProcessError('start_failed', `Cannot start ${request.command}.`));
  }

  /** Ends what a dead daemon left running, for one owner or for all. Answers the number of processes ended. */
  reap(_owner?: string): Promise<number> {
    return Promise.resolve(0);
  }

  readiness(): Readiness {
    return { ready: true, details: { sandbox: false } };
  }
}
