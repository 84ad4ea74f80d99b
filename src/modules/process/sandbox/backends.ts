import type { Settings } from '../../config/settings.js';
import { SettingsError } from '../../errors/errors.js';
import { Bubblewrap } from './bubblewrap/bubblewrap.js';
import { Landlock } from './landlock/landlock.js';
import type { Backend, SandboxStatus } from './sandbox.js';

export interface Choice extends Omit<SandboxStatus, 'backend'> {
  readonly backend: Backend | null;
}

export class SandboxUnavailable extends SettingsError {
  constructor(
    readonly reason: string,
    readonly fix: string,
  ) {
    super(`${reason} ${fix}`);
  }
}

/** Those that the settings allow, the best first. Only bubblewrap can give a process a network of its own. */
export function backendsFor(settings: Settings): Backend[] {
  const { sandbox, network } = settings.agent;
  const all = [new Bubblewrap(settings), ...(network === 'open' ? [new Landlock(settings)] : [])];
  return all.filter(({ name }) => [name, 'auto', 'required'].includes(sandbox));
}

export async function chooseBackend({ agent }: Settings, backends: readonly Backend[]): Promise<Choice> {
  const faults: string[] = [];
  const fixes: string[] = [];
  for (const backend of backends) {
    const probe = await backend.probe();
    if ('gaps' in probe)
      return { backend, gaps: probe.gaps, fix: fixes[0] ?? 'Unset CONTROL_PLANE_AGENT_SANDBOX.' };
    faults.push(probe.fault);
    fixes.push(probe.fix);
  }
  if (agent.network !== 'open') {
    throw new SandboxUnavailable(
      ['CONTROL_PLANE_AGENT_NETWORK lists hosts, which only bubblewrap can enforce.', ...faults].join(' '),
      `${fixes[0] ?? 'Unset CONTROL_PLANE_AGENT_SANDBOX.'} Or set the network to open, and limit it outside the runner.`,
    );
  }
  if (agent.sandbox === 'off') {
    const gap = 'CONTROL_PLANE_AGENT_SANDBOX is off. An agent can read and write all that the runner can.';
    return { backend: null, gaps: [gap], fix: 'Unset CONTROL_PLANE_AGENT_SANDBOX.' };
  }
  throw new SandboxUnavailable(
    ['A sandbox is required, and none works here.', ...faults].join(' '),
    `${fixes.join(' Or: ')} To run agents with all the rights of this user, set CONTROL_PLANE_AGENT_SANDBOX=off.`,
  );
}

/** The value of CONTROL_PLANE_AGENT_SANDBOX for work that is trusted, and must run on any host. */
export function sandboxIfAny(settings: Settings): Promise<'auto' | 'off'> {
  return chooseBackend(settings, backendsFor(settings)).then(
    () => 'auto',
    () => 'off',
  );
}
