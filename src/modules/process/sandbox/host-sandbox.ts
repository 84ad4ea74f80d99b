import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { execa } from 'execa';
import { messageOf, SettingsError } from '../../errors/errors.js';
import { runtimeFolder } from '../../config/folders.js';
import { Log } from '../../logging/log.js';
import { Profile } from '../../config/profile.js';
import { Settings } from '../../config/settings.js';
import { pickVariables } from '../environment.js';
import { findProgram } from '../find-program.js';
import { configRules } from './git-paths.js';
import { mountArguments, type PathRule, planMounts, resolveRules, reveal, rules } from './mounts.js';
import { foldersToReserve, grantedPaths, homeFolder, standingRules } from './policy.js';
import type { Sandbox, SandboxRequest } from './sandbox.js';
import { applyStandIn, needsStandIn } from './stand-in-home.js';

/**
 * Process 1 of the namespace. It runs the command, sends SIGTERM to what is left and waits out the grace, given in
 * hundredths of a second as $0. When it exits the kernel kills the rest, and only then does bubblewrap exit.
 */
const INIT = `exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); code=$?; left=$0
kill -TERM -1 && while [ $((left -= 1)) -gt 0 ] && kill -0 -1; do command -p sleep 0.01; done; exit $code`;

const NAMESPACES = ['--unshare-pid', '--as-pid-1', '--unshare-ipc', '--die-with-parent'];
/** Root keeps what installers and nested sandboxes need, and nothing that could undo a mount. */
const ROOT_CAPABILITIES = [
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'SETGID',
  'SETUID',
  'SETFCAP',
];

/** Bubblewrap: whether it works here, and the command line that puts a process inside it. */
@Injectable()
export class HostSandbox implements Sandbox {
  private readonly bwrap: string | null;
  private probed: Promise<boolean> | undefined;
  private whyOff: string | null = 'Not tried yet.';

  constructor(
    private readonly settings: Settings,
    private readonly log: Log,
    private readonly profile: Profile,
  ) {
    this.bwrap = findProgram('bwrap', settings.environment.PATH);
  }

  /** Tries bubblewrap the first time. Throws when it is required and does not work. */
  isOn(): Promise<boolean> {
    return (this.probed ??= this.decide());
  }

  status(): Record<string, unknown> {
    return this.whyOff === null ? { sandbox: true } : { sandbox: false, reason: this.whyOff };
  }

  /** The words that go before the program and its arguments. */
  wrapper(request: SandboxRequest): string[] {
    this.reservePaths();
    const cwd = realpathSync.native(request.cwd);
    return this.commandLine(this.mounts(request, cwd), cwd, request.graceSeconds);
  }

  private async decide(): Promise<boolean> {
    const mode = this.settings.agent.sandbox;
    if (mode === 'off') {
      this.whyOff = 'CONTROL_PLANE_AGENT_SANDBOX is off.';
      return false;
    }
    const fault = await this.probe();
    if (fault === null) {
      this.whyOff = null;
      return true;
    }
    if (mode === 'required') {
      throw new SettingsError(
        `CONTROL_PLANE_AGENT_SANDBOX is required, but bubblewrap cannot be used: ${fault}`,
      );
    }
    this.whyOff = this.bwrap
      ? 'This host does not let bubblewrap make namespaces.'
      : 'Bubblewrap is not installed.';
    this.log.warn('No sandbox: an agent can read and write all that the runner can', { reason: fault });
    return false;
  }

  private async probe(): Promise<string | null> {
    const [file, ...args] = this.commandLine([{ path: '/', access: 'readable' }], '/', 1);
    if (!file) return 'bwrap is not on PATH. Install the package bubblewrap.';
    const options = { extendEnv: false, timeout: 30_000, reject: false };
    const { failed, stderr, signal, exitCode } = await execa(file, [...args, '/bin/sh', '-c', ':'], options);
    return failed ? stderr || `bwrap ended with ${signal ?? exitCode}.` : null;
  }

  private commandLine(mounts: readonly PathRule[], cwd: string, graceSeconds: number): string[] {
    const kept = ROOT_CAPABILITIES.flatMap((name) => ['--cap-add', `CAP_${name}`]);
    const capabilities = process.getuid?.() === 0 ? ['--cap-drop', 'ALL', ...kept] : [];
    const init = ['/bin/sh', '-c', INIT, String(Math.ceil(graceSeconds * 100))];
    return [
      this.bwrap ?? '',
      ...NAMESPACES,
      ...capabilities,
      ...mountArguments(mounts, () => this.emptyFile()),
      '--chdir',
      cwd,
      '--',
      ...init,
    ];
  }

  private emptyFile(): string {
    const folder = runtimeFolder(this.settings, this.profile.pool);
    const path = join(folder, 'empty');
    if (!existsSync(path)) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(path, '');
    }
    return path;
  }

  private mounts(request: SandboxRequest, cwd: string): PathRule[] {
    const { program, granted, readable = [], writable = [], revealed = [] } = request;
    const asked = [
      ...rules('writable', [cwd]),
      ...rules('readable', readable),
      ...rules('writable', writable),
    ];
    const byPath = resolveRules([
      ...standingRules(this.settings, this.profile),
      ...asked.map((rule) => ({ ...rule, fixed: true })),
      ...configRules(readable),
    ]);
    const passed = pickVariables(this.settings.environment, this.settings.agent.passEnv);
    for (const path of [program, ...revealed, ...grantedPaths({ ...passed, ...granted })])
      reveal(byPath, path);
    const home = homeFolder(this.settings);
    const realHome = existsSync(home) ? realpathSync.native(home) : '/';
    if (realHome !== '/' && realHome !== cwd && needsStandIn(realHome)) {
      applyStandIn(byPath, realHome, join(runtimeFolder(this.settings, this.profile.pool), 'home'));
    }
    return planMounts(byPath);
  }

  /** Creates, empty, what the daemon's git would read if a process created it first. */
  private reservePaths(): void {
    const home = homeFolder(this.settings);
    const gitconfig = join(home, '.gitconfig');
    // An empty `.gitconfig` would hide this other file from `git config --global`.
    const hasConfig = [gitconfig, join(this.settings.connection.configHome, 'git/config')].some(existsSync);
    const missing = foldersToReserve(this.settings, this.profile).filter((folder) => !existsSync(folder));
    for (const folder of missing) this.reserve(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
    if (!hasConfig) this.reserve(() => writeFileSync(gitconfig, '', { flag: 'a' }));
  }

  /** Where the daemon cannot create a path, a process of the same user cannot either. */
  private reserve(create: () => unknown): void {
    try {
      create();
    } catch (error) {
      this.log.debug('A path could not be reserved', { reason: messageOf(error) });
    }
  }
}
