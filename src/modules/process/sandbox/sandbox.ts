import type { Environment } from '../../config/settings.js';
import type { ProcessRequest } from '../process-types.js';
import type { Policy } from './path-rules.js';
import type { PrivateFolder, PrivateFolders } from './private-folders.js';

export interface SandboxRequest extends ProcessRequest {
  readonly program: string;
  readonly graceSeconds: number;
  /** All the variables that the process is given. */
  readonly env: Environment;
}

export interface SandboxStatus {
  /** Null when the sandbox is set to `off`. */
  readonly backend: Backend['name'] | null;
  /** What is not enforced on this host, in sentences. */
  readonly gaps: readonly string[];
  /** How to get a better sandbox. */
  readonly fix?: string;
}

export interface Wrapper {
  /** The words that go before the program and its arguments. */
  readonly command: readonly string[];
  /** Laid over the process's variables. */
  readonly env: Environment;
  /** The command exits only after all its descendants, and SIGTERM to it would kill them with no grace. */
  readonly supervises: boolean;
  /** Called when the process has ended. */
  readonly release?: () => void;
}

/** The sandbox of one process. */
export interface Enclosure extends Wrapper {
  /** Sentences for the operator on what was denied. `failedOutput` is what it, or a child, printed on failing. */
  denials(failedOutput: string): string[];
  close(): Promise<void>;
}

/** What keeps a process from the rest of the host. */
export abstract class Sandbox {
  abstract readonly privateFolders: PrivateFolders;
  /** Throws a `SandboxUnavailable` unless one works or the setting is `off`. */
  abstract status(): Promise<SandboxStatus>;
  /** Null when the sandbox is off. */
  abstract enclose(request: SandboxRequest): Promise<Enclosure | null>;
}

/** A process's own network: ports on its loopback, each of which leads to a socket of that name in `folder`. */
export interface PrivateNetwork {
  readonly folder: string;
  readonly ports: readonly number[];
}

export interface Confinement {
  readonly request: SandboxRequest;
  readonly policy: Policy;
  readonly own: PrivateFolder;
  readonly network: PrivateNetwork | null;
}

export type Probe = { readonly gaps: readonly string[] } | { readonly fault: string; readonly fix: string };

/** One way to enforce a policy. */
export interface Backend {
  readonly name: 'bubblewrap' | 'landlock';
  probe(): Promise<Probe>;
  wrap(confinement: Confinement): Promise<Wrapper> | Wrapper;
}
