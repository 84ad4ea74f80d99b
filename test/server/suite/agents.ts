import { describe, expect, it } from 'vitest';
import { callerOf, type Start } from './harness.js';

const PERMISSIONS = ['sessions.open', 'tasks.read', 'tasks.claim', 'skills.invoke'];

const description = (spec = {}) => ({
  apiVersion: 'taimen.ai/v1',
  kind: 'Agent',
  key: 'coder',
  spec: {
    displayName: 'Coder',
    identity: { kind: 'agent', permissions: PERMISSIONS },
    executor: { kind: 'echo' },
    ...spec,
  },
});

export const agents = (start: Start) => {
  async function withAgent() {
    const harness = await start();
    const apply = (spec = {}) => harness.operator.post('/ext/agents:apply', description(spec));
    const issue = async (body = {}) =>
      callerOf(harness.server.url, (await harness.operator.post('/ext/agents/coder/keys', body)).apiKey);
    return { ...harness, apply, issue, ...(await apply()), coder: await issue() };
  }

  describe('agents', () => {
    it('get a revision for each change but state and replicas', async () => {
      const { runner, coder, apply, outcome } = await withAgent();
      expect(outcome).toBe('created');
      expect((await coder.get('/agents/me')).revision.spec).toEqual(description().spec);
      expect((await runner.send('GET', '/agents/me')).status).toBe(404);
      expect((await apply()).outcome).toBe('unchanged');
      expect(await apply({ state: 'stopped', placement: { replicas: 3 } })).toMatchObject({
        outcome: 'updated',
        agent: { state: 'stopped', replicas: 3, currentRevision: 1 },
      });
      expect(await apply({ description: 'New' })).toMatchObject({
        outcome: 'revised',
        agent: { currentRevision: 2 },
      });
    });

    it('run under one of their own revisions', async () => {
      const { runner, coder, agent, apply, task } = await withAgent();
      const assigned = await task({ assigneeId: 'agent:coder' });
      expect(await coder.items('/work/available?assignedToMe=true')).toEqual([assigned]);
      await apply({ description: 'New' });
      const agentRevisionId = agent.revision.id;
      const { run } = await coder.begin(assigned, { agentRevisionId });
      expect(await runner.items('/runs?agentKey=coder')).toEqual([run]);
      await expect(coder.begin(await task())).rejects.toThrow('agent_revision_required');
      await expect(runner.begin(await task(), { agentRevisionId })).rejects.toThrow(
        'agent_revision_mismatch',
      );
    });

    it("hold only their description's rights, and never an operator's", async () => {
      const { operator, coder, issue } = await withAgent();
      for (const path of ['/tasks', '/ext/agents:apply', '/ext/agents/coder/keys'])
        expect(await coder.tries(path)).toBe('403 permission_denied');
      expect(await coder.tries('/skills/git.merge@1:invoke', { inputs: {} })).toBe('403 tool_not_authorized');
      for (const permission of ['admin', 'approvals.decide']) {
        const refused = await operator.send(
          'POST',
          '/ext/agents:apply',
          description({ identity: { kind: 'agent', permissions: [permission] } }),
        );
        expect(refused.body.error.details.errors).toMatchObject([{ loc: 'spec.identity.permissions' }]);
      }
      const next = await issue({ revokeOthers: true });
      expect([(await coder.send('GET', '/tasks')).status, (await next.send('GET', '/tasks')).status]).toEqual(
        [401, 200],
      );
    });

    it('finish their runs when retired, and can then do nothing', async () => {
      const { operator, coder, agent, task, apply } = await withAgent();
      const { run, sessionId } = await coder.begin(await task(), { agentRevisionId: agent.revision.id });
      await operator.post('/ext/agents/coder:retire');
      expect(await coder.tries(`/tasks/${(await task()).id}:claim`, { sessionId })).toBe('403 not_eligible');
      await coder.post(`/runs/${run.id}:succeed`);
      await coder.post(`/sessions/${sessionId}:close`);
      expect((await coder.send('GET', '/tasks')).status).toBe(403);
      expect((await coder.get('/agents/me')).status).toBe('retired');
      await apply();
      expect((await coder.send('GET', '/tasks')).status).toBe(200);
    });
  });
};
