import { join } from 'node:path';
import { Injectable, Optional } from '@nestjs/common';
import { DAY_MS } from '../../concurrency/timers.js';
import { RunnerPaths } from '../../config/folders.js';
import { Settings } from '../../config/settings.js';
import { Log } from '../../logging/log.js';
import { backendsFor, type Choice, chooseBackend } from './backends.js';
import { explainDenial } from './denials.js';
import type { RunNetwork } from './network/run-network.js';
import { PolicyBuilder } from './policy.js';
import { PrivateFolders } from './private-folders.js';
import type { Backend, Enclosure, Sandbox, SandboxRequest, SandboxStatus } from './sandbox.js';

/** The best back end that works on this host, enforcing the runner's policy. */
@Injectable()
export class HostSandbox implements Sandbox {
  readonly privateFolders: PrivateFolders;
  private readonly policies: PolicyBuilder;
  private choice: Promise<Choice> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly log: Log,
    paths: RunnerPaths,
    @Optional() private readonly backends: readonly Backend[] = backendsFor(settings),
  ) {
    const root = join(paths.runtime, '.private');
    this.privateFolders = new PrivateFolders(root, settings.agent.logRetentionDays * DAY_MS);
    this.policies = new PolicyBuilder(settings, paths);
  }

  async status(): Promise<SandboxStatus> {
    const { backend, ...rest } = await this.choose();
    return { ...rest, backend: backend?.name ?? null };
  }

  async enclose(request: SandboxRequest): Promise<Enclosure | null> {
    const { backend } = await this.choose();
    if (!backend) return null;
    const own = this.privateFolders.of(request.owner);
    const policy = this.policies.build(request);
    const network = await this.openNetwork(request, own.path);
    try {
      const wrapper = await backend.wrap({ request, policy, own, network });
      return {
        ...wrapper,
        env: { ...network?.variables(request.env), ...wrapper.env },
        denials: (output) => [...explainDenial(output, policy), ...(network?.denials() ?? [])],
        async close() {
          wrapper.release?.();
          await network?.close();
        },
      };
    } catch (error) {
      await network?.close();
      throw error;
    }
  }

  private choose(): Promise<Choice> {
    return (this.choice ??= chooseBackend(this.settings, this.backends));
  }

  private async openNetwork({ ports = [] }: SandboxRequest, parent: string): Promise<RunNetwork | null> {
    const { agent, environment } = this.settings;
    if (agent.network === 'open') return null;
    const { RunNetwork } = await import('./network/run-network.js');
    return RunNetwork.open({ entries: agent.network, environment, ports, parent, log: this.log });
  }
}
