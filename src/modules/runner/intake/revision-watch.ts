import { Injectable } from '@nestjs/common';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Profile } from '../../config/profile.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Agent } from '../../protocol/identity.js';

export const REVISION_POLL_MS = 30_000;

export type AgentChange = 'revised' | 'agent_stopped';

export const isAtWork = ({ status, state }: Agent): boolean => status === 'active' && state === 'running';

/** Notices that the Agent description which this runner was built from no longer holds. */
@Injectable()
export class RevisionWatch {
  private dueAt = Date.now() + REVISION_POLL_MS;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly profile: Profile,
    private readonly log: Log,
  ) {}

  /** Makes the next `change` ask the server. */
  doubt(): void {
    this.dueAt = 0;
  }

  async change(): Promise<AgentChange | null> {
    if (!this.profile.agent || Date.now() < this.dueAt) return null;
    this.dueAt = Date.now() + REVISION_POLL_MS;
    try {
      const agent = await this.client.identity.agent({ retry: false });
      if (agent && !isAtWork(agent)) return 'agent_stopped';
      return agent?.revision.id === this.profile.agent.revisionId ? null : 'revised';
    } catch (error) {
      this.log.debug('The Agent description could not be read', { reason: messageOf(error) });
      return null;
    }
  }
}
