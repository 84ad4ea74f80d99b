import type { Environment } from '../../config/settings.js';
import type { ProcessRequest } from '../process-types.js';

export interface SandboxRequest extends ProcessRequest {
  readonly program: string;
  readonly graceSeconds: number;
  /** The credentials that the process is given. */
  readonly granted: Environment;
}

/** What keeps a process from the rest of the host. */
export abstract class Sandbox {
  /** Throws when a sandbox is required and none works. */
  abstract isOn(): Promise<boolean>;
  abstract status(): Record<string, unknown>;
  /** The words that go before the program and its arguments. */
  abstract wrapper(request: SandboxRequest): string[];
}
