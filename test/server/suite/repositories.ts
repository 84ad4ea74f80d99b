import { describe, expect, it } from 'vitest';
import { MERGE_SKILL } from '../../../src/modules/config/merge-skill.js';
import { description } from '../../support/descriptions.js';
import { callerOf, type Start } from './harness.js';

type Caller = ReturnType<typeof callerOf>;

const url = (name: string, owner = 'acme') => `https://git.example.com/${owner}/${name}.git`;

/** A runner's session that offers these repositories. */
export async function connect(caller: Caller, names: string[], more: object = {}, owner = 'acme') {
  const repositories = names.map((name) => ({ name, address: url(name, owner) }));
  const repositoryField = names.length > 1 ? 'repository' : null;
  const runnerOffer = { repositories, repositoryField, merges: true, ...more };
  return (await caller.session({ ttlSeconds: 3600, metadata: { runnerOffer } })).id as string;
}

export function claimMerge(caller: Caller, sessionId: string) {
  const offer = { protocols: ['local'], localEntrypoints: [MERGE_SKILL.entrypoint], sessionId };
  return caller.post('/skill-invocations:claim', offer);
}

/** A task that is approved, and waits for its merge. */
export async function approved({ operator, task, handIn }, repository: string, metadata = {}) {
  const added = await task({ typeKey: 'coding-task', customFields: { repository } });
  await handIn(added, { repository: url(repository), ...metadata });
  const [review] = await operator.items(`/approvals?taskId=${added.id}&status=pending`);
  await operator.post(`/approvals/${review.id}:approve`);
  return added;
}

export function repositories(start: Start) {
  const open = async (options?: Parameters<Start>[0]) => {
    const harness = await start(options);
    const { operator, server } = harness;
    return {
      ...harness,
      async agent(key: string, spec = {}) {
        await operator.post('/ext/agents:apply', description({ identity: undefined, ...spec }, key));
        return callerOf(server.url, (await operator.post(`/ext/agents/${key}/keys`)).apiKey);
      },
      adding: (body: object) => operator.tries('/tasks', { title: 'A task', ...body }),
      wait: async ({ id }) => (await operator.get(`/ext/tasks/${id}/standing`)).wait?.message,
    };
  };

  describe('repositories and agents', () => {
    it('gives a task to its assignee alone', async () => {
      const { agent, runner, task, offered, wait } = await open();
      const coder = await agent('coder');
      const assigned = await task({ assigneeId: 'agent:coder' });
      const sessionId = await connect(runner, []);
      expect(await offered()).toEqual([]);
      expect(await runner.tries(`/tasks/${assigned.id}:claim`, { sessionId })).toBe('403 not_eligible');
      expect(await wait(assigned)).toMatch(/coder.*--agent/);
      expect(await coder.tries(`/tasks/${assigned.id}:claim`, { sessionId: await connect(coder, []) })).toBe(
        '200',
      );
    });

    it('gives a task only to a session that has its repository, also under a shared key', async () => {
      const { runner, operator, task, offered, wait } = await open();
      const [api, web] = [await connect(runner, ['api']), await connect(runner, ['web'])];
      const added = await task({ customFields: { repository: ' WEB ' } });
      expect(added.customFields).toEqual({ repository: 'web' });
      expect(await runner.tries(`/tasks/${added.id}:claim`, { sessionId: api })).toBe('403 not_eligible');
      expect(await operator.items('/ext/repositories')).toMatchObject([
        { name: 'api', runners: 1 },
        { name: 'web', address: url('web'), runners: 1 },
      ]);

      await runner.post(`/sessions/${web}:close`);
      const namesake = await connect(runner, ['web'], {}, 'others');
      expect(await offered()).toEqual([]);
      expect(await runner.tries(`/tasks/${added.id}:claim`, { sessionId: namesake })).toBe(
        '403 not_eligible',
      );
      expect(await wait(added)).toContain(`the repository web (${url('web')})`);
      const sessionId = await connect(runner, ['api', 'web']);
      expect(await runner.tries(`/tasks/${added.id}:claim`, { sessionId })).toBe('200');
    });

    it('checks the repository of a new or an edited task, and fills in the only one', async () => {
      const { runner, operator, agent, task, adding } = await open();
      await connect(runner, ['api']);
      const first = await task();
      expect(first.customFields).toEqual({ repository: 'api' });
      const web = await connect(runner, ['web']);
      expect(await adding({})).toBe('422 repository_required');
      expect(await adding({ customFields: { repository: 'shop' } })).toBe('422 repository_unknown');
      expect((await task({ parentTask: first.id })).customFields).toEqual({ repository: 'api' });
      const secret = await operator.patch(first, { customFields: { repository: 'https://me:hush@host/a' } });
      expect([secret.outcome, JSON.stringify(secret.body).includes('hush')]).toEqual([
        '422 repository_unknown',
        false,
      ]);
      expect((await operator.patch(first, { customFields: { a: 1 } })).body.customFields).toEqual({
        a: 1,
        repository: 'api',
      });

      await runner.post(`/sessions/${web}:close`);
      expect(await adding({ customFields: { repository: 'web' } })).toBe('201');
      await agent('other', { workingCopy: { repository: url('api', 'others') } });
      expect((await operator.patch(first, { assigneeId: 'agent:other' })).outcome).toBe(
        '422 repository_unknown',
      );
      await connect(runner, ['api'], {}, 'others');
      expect(await adding({ customFields: { repository: 'api' } })).toBe('422 repository_ambiguous');
    });

    it("knows a catalog's names before its runner connects, and whom a new task is for", async () => {
      const { runner, operator, agent, task, adding } = await open();
      const repositories = { auth: { url: url('auth-sdk'), aliases: ['sdk'] }, api: { url: url('api') } };
      await agent('platform', { workingCopy: { repositoryField: 'repo', repositories } });
      await agent('front', { workingCopy: { repository: url('web') } });
      const assigned = { assigneeId: 'agent:platform' };
      expect((await task({ ...assigned, customFields: { repo: 'sdk' } })).customFields).toEqual({
        repo: 'auth',
        repository: 'auth',
      });
      expect(await adding({ ...assigned, customFields: { repository: 'auth-sdk' } })).toBe('201');
      expect(await adding({ ...assigned, customFields: { repository: 'web' } })).toBe(
        '422 repository_unknown',
      );

      const assignees = async (query = '') => (await operator.get(`/ext/assignees${query}`)).agents;
      expect([await assignees(), await assignees('?repository=web')]).toEqual([
        ['front', 'platform'],
        ['front'],
      ]);
      await connect(runner, ['shop']);
      expect(await assignees()).toEqual([]);
    });

    it('allows only the models that a runner offers', async () => {
      const { runner, task, adding } = await open();
      const narrow = await connect(runner, [], { models: ['small'] });
      expect(await adding({ customFields: { agentModel: 'large' } })).toBe('422 model_not_allowed');
      await connect(runner, []);
      expect(await adding({ customFields: { agentModel: '--yolo' } })).toBe('422 model_not_allowed');
      const { id } = await task({ customFields: { agentModel: 'large' } });
      expect(await runner.tries(`/tasks/${id}:claim`, { sessionId: narrow })).toBe('403 not_eligible');
    });

    it('hands a task in review to another agent, without the model of the first', async () => {
      const { operator, agent, task, handIn } = await open();
      await agent('second');
      const added = await task({ typeKey: 'coding-task', customFields: { agentModel: 'small' } });
      await handIn(added);
      const retry = `/ext/tasks/${added.id}:retry`;
      expect(await operator.tries(retry, { agent: 'nobody' })).toBe('422 unknown_agent');
      expect(await operator.post(retry, { agent: 'second' })).toMatchObject({ status: 'todo' });
      expect((await operator.get(`/tasks/${added.id}`)).customFields).toEqual({});
      expect(await operator.get(`/ext/tasks/${added.id}/routing`)).toMatchObject({ agent: 'second' });
      expect(await operator.items(`/approvals?status=pending`)).toEqual([]);
    });

    it('drops the model of an edited task only when its agent changes and none is named', async () => {
      const { operator, agent, task } = await open();
      await agent('first');
      await agent('second');
      const { id } = await task({ assigneeId: 'agent:first', customFields: { agentModel: 'small' } });
      const modelAfter = async (edit) =>
        (await operator.post(`/ext/tasks/${id}:edit`, edit)).customFields.agentModel;
      expect(await modelAfter({ assigneeId: 'agent:first' })).toBe('small');
      expect(await modelAfter({ assigneeId: 'agent:second', fields: { agentModel: 'large' } })).toBe('large');
      expect(await modelAfter({ assigneeId: 'agent:first' })).toBeUndefined();
    });

    it('keeps a task that names no repository where its work is, and asks about the others', async () => {
      const { runner, operator, task, handIn, read, wait } = await open();
      const [worked, fresh] = [await task({ typeKey: 'coding-task' }), await task()];
      const { run } = await handIn(worked, { repository: url('web') });
      await runner.post(`/sessions/${run.sessionId}:close`);
      const sessionId = await connect(runner, ['api', 'web']);
      expect((await read(worked)).customFields).toEqual({ repository: 'web' });
      expect(await wait(fresh)).toContain(`cpa task retry ${fresh.publicId} --repo`);
      await operator.post(`/ext/tasks/${fresh.id}:retry`, { repository: 'api' });
      expect(await runner.tries(`/tasks/${fresh.id}:claim`, { sessionId })).toBe('200');
    });
  });

  describe('the merge queue', () => {
    it('hands out one merge for each branch, in order, to a runner that has the repository', async () => {
      const harness = await open();
      const { runner, advance, read, wait } = harness;
      const [sessionId, stranger] = [await connect(runner, ['api', 'web']), await connect(runner, ['shop'])];
      const checks = { status: 'failed', revision: 'abc', results: [{ name: 'lint', status: 'failed' }] };
      const first = await approved(harness, 'api', { checks });
      const second = await approved(harness, 'api');
      const others = [
        await approved(harness, 'api', { targetBranch: 'next' }),
        await approved(harness, 'web'),
      ];
      const next = async () => (await claimMerge(runner, sessionId))?.invocation.taskId;

      expect(await claimMerge(runner, stranger)).toBeUndefined();
      const { invocation, mergeChecks } = await claimMerge(runner, sessionId);
      expect([invocation.taskId, mergeChecks]).toEqual([
        first.id,
        {
          revision: 'abc',
          failing: ['lint'],
          call: { id: invocation.id, fencingToken: invocation.fencingToken },
        },
      ]);
      expect([await next(), await next(), await next()]).toEqual([others[0].id, others[1].id, undefined]);

      // Far beyond the skill's time limit, and the time for which a call may go untaken.
      const lease = { fencingToken: invocation.fencingToken, sessionId };
      for (let beat = 0; beat < 8; beat++) {
        await advance(300);
        await runner.post(`/skill-invocations/${invocation.id}:heartbeat`, lease);
      }
      expect(await wait(second)).toContain(`queued behind ${first.publicId}`);
      await runner.post(`/skill-invocations/${invocation.id}:complete`, {
        ...lease,
        output: { merged: true },
      });
      expect([(await read(first)).status, await next()]).toEqual(['done', second.id]);
    });

    it.each([
      [[], '409 skill_running', '200'],
      [[true], '200', '409 stale_invocation_lease'],
      [[true, false], '409 skill_running', '200'],
    ])(
      'lets a task be cancelled during its checks, or its merge be pushed, and never both: %j',
      async (said, ...answers) => {
        const harness = await open();
        const { runner, operator } = harness;
        const sessionId = await connect(runner, ['api']);
        const task = await approved(harness, 'api');
        const { id, fencingToken } = (await claimMerge(runner, sessionId)).mergeChecks.call;
        const say = (running: boolean, token = fencingToken) =>
          runner.tries(`/ext/skill-invocations/${id}:checks`, { fencingToken: token, running });
        for (const running of said) expect(await say(running)).toBe('200');
        expect(await say(true, fencingToken + 1)).toBe('409 stale_invocation_lease');
        expect([await operator.tries(`/ext/tasks/${task.id}:cancel`), await say(false)]).toEqual(answers);
      },
    );

    it('says that no runner serves a merge, and then blocks it', async () => {
      const harness = await open();
      const added = await approved(harness, 'api');
      await connect(harness.runner, ['web']);
      expect(await harness.wait(added)).toBe(`No connected runner serves git.merge@1 for ${url('api')}.`);
      await harness.advance(1000);
      expect((await harness.read(added)).status).toBe('blocked');
    });
  });
}
