import { Body, Controller, Param, Query } from '@nestjs/common';
import type { JsonObject, Page } from '../../protocol/common.js';
import type { AppliedAgent, IssuedKey, IssueKeyBody } from '../../protocol/ext.js';
import type { Agent } from '../../protocol/identity.js';
import { newKey, registerKey, revokeKeys } from '../access/keys.js';
import { ApiError, conflict } from '../http/api-error.js';
import { Flag, Optional } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { applyAgent } from './apply-agent.js';

class KeyRequest extends BodyShape implements IssueKeyBody {
  @Optional() @Flag() revokeOthers?: boolean;
}

@Controller()
export class AgentsController {
  @Route('GET /api/v1/agents/me', { needs: null, summary: "Read the caller's own agent" })
  me(@InUnitOfWork() work: UnitOfWork): Promise<Agent> {
    const { agentId } = work.caller;
    if (!agentId) throw new ApiError(404, 'not_found', 'This key is not that of a registered agent.');
    return work.agents.get(agentId);
  }

  @Route('POST /api/ext/agents:apply', {
    needs: 'admin',
    takes: 'object',
    summary: 'Create or revise an agent from its description',
  })
  apply(@InUnitOfWork() work: UnitOfWork, @Body() document: JsonObject): Promise<AppliedAgent> {
    return applyAgent(work, document);
  }

  @Route('GET /api/ext/agents', { needs: 'tasks.read', summary: 'List agents, newest first' })
  list(@InUnitOfWork() work: UnitOfWork, @Query() page: Paging): Promise<Page<Agent>> {
    return work.agents.page({}, page);
  }

  @Route('GET /api/ext/agents/{key}', { needs: 'tasks.read', summary: 'Read an agent' })
  get(@InUnitOfWork() work: UnitOfWork, @Param('key') key: string): Promise<Agent> {
    return work.agents.get({ key });
  }

  @Route('POST /api/ext/agents/{key}:retire', {
    needs: 'admin',
    summary: 'Retire an agent; its runs in flight may finish',
  })
  async retire(@InUnitOfWork() work: UnitOfWork, @Param('key') key: string): Promise<Agent> {
    await work.takeTurn('catalog');
    const agent = await work.agents.get({ key });
    if (agent.status === 'retired') return agent;
    await work.principals.update(await work.principals.get(agent.principalId), { status: 'retired' });
    work.emit('agent.updated', agent, { key, outcome: 'retired' });
    return work.agents.update(agent, {
      status: 'retired',
      retiredAt: work.now,
      retiredBy: work.caller.id,
      version: agent.version + 1,
      updatedAt: work.now,
    });
  }

  @Route('POST /api/ext/agents/{key}/keys', {
    needs: 'admin',
    status: 201,
    secret: true,
    summary: 'Issue a key to an agent',
  })
  async issueKey(
    @InUnitOfWork() work: UnitOfWork,
    @Param('key') key: string,
    @Body() { revokeOthers }: KeyRequest,
  ): Promise<IssuedKey> {
    await work.takeTurn('catalog');
    const agent = await work.agents.get({ key });
    const { principalId } = agent;
    if (agent.status === 'retired' && !revokeOthers)
      throw conflict('agent_retired', `The agent ${key} is retired. Apply its description again first.`);
    if (revokeOthers) await revokeKeys(work, principalId);
    const apiKey = newKey();
    await registerKey(work, apiKey, principalId, null);
    work.emit('agent.key_issued', agent, { key, revokedOthers: revokeOthers ?? false });
    return { apiKey, principalId };
  }
}
