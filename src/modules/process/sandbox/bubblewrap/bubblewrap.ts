import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Settings } from '../../../config/settings.js';
import { findProgram } from '../../find-program.js';
import { withOwnCaches } from '../caches.js';
import { NETWORK_FOLDER, relayCommand } from '../network/relay.js';
import { follow, type PathRule } from '../path-rules.js';
import { clearWay, type PrivateFolder } from '../private-folders.js';
import type { Backend, Confinement, Probe, Wrapper } from '../sandbox.js';
import { homeFolder } from '../toolchains.js';
import { overlay, readOnlyWithOwnShims } from './layers.js';
import { mountArguments, planMounts } from './mounts.js';

/**
 * Process 1 of the namespace. It runs the command, sends SIGTERM to what is left and waits out the grace, given in
 * hundredths of a second as $0. When it exits the kernel kills the rest, and only then does bubblewrap exit.
 */
const INIT = `exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); code=$?; left=$0
kill -TERM -1 && while [ $((left -= 1)) -gt 0 ] && kill -0 -1; do command -p sleep 0.01; done; exit $code`;

/** Root keeps what installers and nested sandboxes need, and nothing that could undo a mount. */
const ROOT_CAPABILITIES = 'CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETFCAP'.split(' ');
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
const WHOLE_HOST = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

/** Mount, PID and IPC namespaces, in which only what the policy shows exists. */
export class Bubblewrap implements Backend {
  readonly name = 'bubblewrap';
  private readonly bwrap: string | null;
  private overlays: Promise<boolean> | undefined;
  /** The private folders whose layers a running process writes to. Only one at a time may. */
  private readonly layersInUse = new Set<string>();

  constructor(
    private readonly settings: Settings,
    private readonly apparmorSwitch = APPARMOR_SWITCH,
  ) {
    this.bwrap = findProgram('bwrap', settings.environment.PATH);
  }

  async probe(): Promise<Probe> {
    if (!this.bwrap) return { fault: 'Bubblewrap is not installed.', fix: 'Install the package bubblewrap.' };
    const refusal = await this.attempt([]);
    if (refusal === null) return { gaps: [] };
    const apparmor =
      existsSync(this.apparmorSwitch) && readFileSync(this.apparmorSwitch, 'utf8').trim() === '1';
    const fix = apparmor
      ? `AppArmor forbids user namespaces. Allow them to bubblewrap: save "abi <abi/4.0>, profile bwrap ${this.bwrap} flags=(unconfined) { userns, }" as /etc/apparmor.d/bwrap, and run "sudo apparmor_parser -r /etc/apparmor.d/bwrap".`
      : "Allow user namespaces for bubblewrap, on this host or in the container's seccomp profile.";
    return { fault: `Bubblewrap cannot be used (${refusal}).`, fix };
  }

  async wrap(confinement: Confinement): Promise<Wrapper> {
    const { request, policy, own, network } = confinement;
    const relay = network
      ? [{ path: NETWORK_FOLDER, access: 'readable' as const, source: network.folder }]
      : [];
    const places = this.privatePlaces(confinement);
    const plan = (overlays: boolean): PathRule[] => {
      const shown = withOwnCaches(policy, own, overlays).filter(
        (rule) => !places.some(({ path }) => path === rule.path),
      );
      return planMounts([...shown, ...places, ...relay]);
    };
    const wanted = plan(true);
    const overlays = await this.canOverlay(wanted, own);
    const mounts = overlays || !wanted.some(({ layered }) => layered) ? wanted : plan(false);
    const writesLayers = !this.layersInUse.has(own.path);
    const mounting = mountArguments(mounts, policy.links, {
      layer({ path, access }) {
        const isCache = access === 'writable';
        if (overlays) return overlay(path, own, isCache ? writesLayers : (request.keepInstalls ?? false));
        return readOnlyWithOwnShims(path, own);
      },
      emptyFile() {
        writeFileSync(join(own.path, 'empty'), '');
        return join(own.path, 'empty');
      },
    });
    const init = ['/bin/sh', '-c', INIT, String(Math.ceil(request.graceSeconds * 100))];
    const command = [
      ...[
        this.bwrap ?? 'bwrap',
        ...this.namespaces(),
        ...mounting,
        '--chdir',
        realpathSync.native(request.cwd),
        '--',
      ],
      ...init,
      ...(network ? relayCommand(network.ports) : []),
    ];
    this.layersInUse.add(own.path);
    const release = (): void => void (writesLayers && this.layersInUse.delete(own.path));
    return { command, env: {}, supervises: true, release };
  }

  /** Overlays need bubblewrap 0.11, and file systems that suit them. */
  private async canOverlay(mounts: readonly PathRule[], own: PrivateFolder): Promise<boolean> {
    const layered = mounts.filter((mount) => mount.layered);
    if (layered.length === 0) return false;
    this.overlays ??= this.attempt(layered.flatMap(({ path }) => overlay(path, own, true))).then(
      (refusal) => refusal === null,
    );
    return this.overlays;
  }

  /** The task's own home and temporary folder, at their usual paths unless a setting shows the real ones. */
  private privatePlaces({ policy, own }: Confinement): PathRule[] {
    const { environment } = this.settings;
    const places = new Map<string, string>();
    for (const folder of ['/tmp', '/var/tmp', environment.TMPDIR])
      if (folder?.startsWith('/')) places.set(folder, 'tmp');
    places.set(homeFolder(environment), 'home');
    // An agent's own sandbox may be told of this folder, and fails if it is missing.
    clearWay(own.folder('home'), '.cache', 'folder');
    own.folder('home', '.cache');
    return [...places].flatMap(([named, name]) => {
      const { real, links } = follow(named);
      if (real === '/' || policy.at(real).access !== 'hidden') return [];
      for (const [link, target] of links) policy.links.set(link, target);
      return [
        {
          path: real,
          access: 'writable',
          source: own.folder(name, name === 'tmp' ? encodeURIComponent(real) : ''),
        },
      ];
    });
  }

  private namespaces(): string[] {
    const kept = ROOT_CAPABILITIES.flatMap((name) => ['--cap-add', `CAP_${name}`]);
    return [
      ...['--unshare-pid', '--as-pid-1', '--unshare-ipc', '--die-with-parent'],
      ...(this.settings.agent.network === 'open' ? [] : ['--unshare-net']),
      ...(process.getuid?.() === 0 ? ['--cap-drop', 'ALL', ...kept] : []),
    ];
  }

  /** Why bubblewrap refuses these mounts, or null. */
  private async attempt(mounts: readonly string[]): Promise<string | null> {
    const args = [...this.namespaces(), ...WHOLE_HOST, ...mounts, '/bin/sh', '-c', ':'];
    const { failed, stderr, signal, exitCode } = await execa(this.bwrap ?? 'bwrap', args, {
      extendEnv: false,
      timeout: 30_000,
      reject: false,
    });
    return failed ? stderr || `it ended with ${signal ?? exitCode}` : null;
  }
}
