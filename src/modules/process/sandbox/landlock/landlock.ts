import { join } from 'node:path';
import { execa } from 'execa';
import type { Settings } from '../../../config/settings.js';
import { follow, inside } from '../path-rules.js';
import { PACKAGE_ROOT } from '../../../config/version.js';
import { serviceSockets } from '../policy.js';
import type { Backend, Confinement, Probe, Wrapper } from '../sandbox.js';
import { grantsOf } from './grants.js';
import type { LaunchPlan } from './launcher.js';
import { useOwnFolders } from './own-folders.js';

const LAUNCHER = join(PACKAGE_ROOT, 'dist/modules/process/sandbox/landlock/launcher.js');
const DEVICES = inside('/dev', 'null zero full random urandom tty ptmx pts shm');
/** The first ABI that can refuse each. */
const SINCE = { moves: 2, truncate: 3, signals: 6, sockets: 9 };

/** The kernel's own restriction of a process. It needs no namespace and no privilege, and it cannot mount. */
export class Landlock implements Backend {
  readonly name = 'landlock';
  private abi = 0;

  constructor(
    private readonly settings: Settings,
    private readonly highestAbi = Number.MAX_SAFE_INTEGER,
  ) {}

  async probe(): Promise<Probe> {
    const grants = { listable: [], readable: ['/'], writable: [] };
    const plan: LaunchPlan = {
      grants,
      highestAbi: this.highestAbi,
      refuse: { unixSockets: true, truncate: true },
    };
    const options = { extendEnv: false, timeout: 30_000, reject: false };
    const { failed, stdout, stderr } = await execa(
      process.execPath,
      [LAUNCHER, JSON.stringify(plan)],
      options,
    );
    if (failed) {
      const fix =
        "Use Linux 5.13 or later with landlock in its lsm= list, and a container runtime that allows Landlock's calls.";
      return {
        fault: `Landlock cannot be used (${/^landlock: (.*)/m.exec(stderr)?.[1] ?? 'its launcher did not start'}).`,
        fix,
      };
    }
    this.abi = Number(stdout);
    return { gaps: this.gaps() };
  }

  wrap(confinement: Confinement): Wrapper {
    const { request, policy, own } = confinement;
    const home = follow(own.folder('home')).real;
    const tmp = own.shortTmp(this.settings.environment.TMPDIR || '/tmp');
    const { variables, javaOptions } = useOwnFolders(confinement, this.settings.environment);
    const grants = grantsOf(policy);
    grants.readable.push('/proc');
    grants.writable.push(home, follow(tmp).real, ...DEVICES);
    const passesSocket = Boolean(request.env.SSH_AUTH_SOCK || request.env.DOCKER_HOST?.startsWith('unix:'));
    const refuse = {
      unixSockets: this.filtersSockets() && !passesSocket,
      truncate: this.abi < SINCE.truncate,
    };
    const plan: LaunchPlan = {
      grants,
      refuse,
      highestAbi: this.highestAbi,
      nodeOptions: request.env.NODE_OPTIONS,
    };
    const env = {
      ...variables,
      TMPDIR: tmp,
      // Git gives up when it finds a configuration that it cannot read, and Java ignores TMPDIR.
      GIT_CONFIG_GLOBAL: request.env.GIT_CONFIG_GLOBAL ?? join(home, '.gitconfig'),
      JAVA_TOOL_OPTIONS: [`"-Djava.io.tmpdir=${tmp}"`, ...javaOptions, request.env.JAVA_TOOL_OPTIONS]
        .join(' ')
        .trim(),
      NODE_OPTIONS: undefined,
    };
    return { command: [process.execPath, LAUNCHER, JSON.stringify(plan)], env, supervises: false };
  }

  /** Seccomp can only refuse all Unix sockets, so it is used only where there is one to protect. */
  private filtersSockets(): boolean {
    const { environment } = this.settings;
    return (
      this.abi < SINCE.sockets &&
      (serviceSockets(environment).length > 0 || Boolean(environment.DBUS_SESSION_BUS_ADDRESS))
    );
  }

  private gaps(): string[] {
    const sockets = this.filtersSockets()
      ? 'To protect those of Docker, D-Bus and ssh-agent, all Unix sockets are refused, unless a variable passes one on. Programs that need one, such as Chromium, fail.'
      : 'Unix sockets are not refused; none of Docker, D-Bus or ssh-agent was found.';
    return [
      "Landlock does not hide the command lines of other processes or /dev/shm, and does not stop chmod. Toolchains are read-only, and a task does not see the package caches that this user has filled, except npm's archives.",
      ...(this.abi < SINCE.sockets ? [`${sockets} Linux 7.1 tells them apart by path.`] : []),
      ...(this.abi < SINCE.signals
        ? ["An agent can signal this user's other processes, which Linux 6.12 stops."]
        : []),
      ...(this.abi < SINCE.truncate
        ? ['An agent can empty a file that it may only read, which Linux 6.2 stops.']
        : []),
      ...(this.abi < SINCE.moves
        ? ['No file can be renamed into another folder, which Linux 5.19 allows.']
        : []),
    ];
  }
}
