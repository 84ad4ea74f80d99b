import { describe, expect, it } from 'vitest';
import { COMMIT, type Start } from './harness.js';

const MERGER = { protocols: ['local'], localEntrypoints: ['control_plane_agent.skills.git:merge'] };

export const review = (start: Start) => {
  async function underReview() {
    const harness = await start();
    const { operator, runner } = harness;
    const task = await harness.task({ title: 'Add {$.task.id}', typeKey: 'coding-task' });
    const pending = async () => (await operator.items(`/approvals?taskId=${task.id}&status=pending`))[0];
    return {
      ...harness,
      ...(await harness.handIn(task)),
      pending,
      decide: async (verb: string, comment?: string) =>
        operator.post(`/approvals/${(await pending()).id}:${verb}`, { comment }),
      async merge(verb: 'complete' | 'fail', body: object) {
        const { invocation } = await runner.post('/skill-invocations:claim', MERGER);
        return runner.post(`/skill-invocations/${invocation.id}:${verb}`, {
          fencingToken: invocation.fencingToken,
          ...body,
        });
      },
      feedback: async () => (await runner.items(`/tasks/${task.id}/verifications?limit=1`))[0].results.at(-1),
      lastComment: async () => (await runner.items(`/tasks/${task.id}/comments`)).at(-1),
    };
  }

  describe('review and merge', () => {
    it('keeps a token in a rejection from the comments and the agent', async () => {
      const { decide, pending } = await underReview();
      await expect(decide('reject', `Remove ghp_${'a1B2'.repeat(9)}`)).rejects.toThrow(
        'secret_material_rejected',
      );
      expect(await pending()).toMatchObject({ comment: '' });
    });

    it('merges the commit of the run that succeeded, once a person approves it', async () => {
      const { runner, task, run, commit, read, publish, pending, decide, merge, offered } =
        await underReview();
      expect(task).toMatchObject({
        status: 'in_progress',
        activeClaimId: null,
        verification: { status: 'waiting_human' },
      });
      expect(await offered()).toEqual([]);
      expect(await runner.tries(`/tasks/${task.id}:claim`, { sessionId: run.sessionId })).toBe(
        '409 verification_pending',
      );
      expect(await runner.tries('/skill-invocations:claim', MERGER)).toBe('204');
      await publish(task, run.id, { commit: 'b'.repeat(40) });
      expect((await pending()).artifactId).toBe(commit.id);

      const approval = await decide('approve');
      expect(await merge('complete', { output: { merged: true } })).toMatchObject({
        authorityPrincipalId: approval.decisionByPrincipalId,
        inputs: {
          repository: 'repo:app',
          branch: 'task/TASK-000001',
          commit: COMMIT,
          target: 'main',
          message: 'Merge TASK-000001: Add {$.task.id}',
        },
      });
      expect(await read(task)).toMatchObject({ status: 'done', verification: { status: 'passed' } });
      expect(await runner.items(`/artifacts?taskId=${task.id}&type=verification`)).toHaveLength(1);
    });

    it("does not review a stale run's commit, nor work that was not published", async () => {
      const { operator, runner, task, advance, publish, handIn } = await start();
      const moved = await task({ typeKey: 'coding-task' });
      const stale = await runner.begin(moved);
      await advance(301);
      const { run } = await runner.begin(moved);
      const commit = await publish(moved, run.id);
      await publish(moved, stale.run.id, { commit: 'b'.repeat(40) });
      await runner.post(`/runs/${run.id}:succeed`);
      expect(await operator.items('/approvals')).toMatchObject([{ artifactId: commit.id }]);
      expect((await handIn(await task({ typeKey: 'coding-task' }), { published: false })).task.status).toBe(
        'done',
      );
    });

    it("gives an agent's key no way to approve or to merge", async () => {
      const { operator, runner, task, pending, decide } = await underReview();
      const inputs = { repository: 'r', branch: 'b', commit: COMMIT, target: 'main' };
      const acceptance = [
        { key: 'mine', kind: 'deterministic', description: '', spec: { skill: 'git.merge@1', inputs } },
      ];
      expect(await runner.tries(`/approvals/${(await pending()).id}:approve`)).toBe('403 permission_denied');
      expect((await runner.patch(task, { acceptance })).outcome).toBe('403 skill_side_effect_not_authorized');
      expect((await runner.patch(task, { status: 'todo' })).outcome).toBe('409 verification_pending');
      const { id: approvalId } = await decide('approve');
      expect(await operator.tries(`/approvals/${approvalId}:reject`)).toBe('409 approval_already_decided');
      expect(await runner.tries('/skills/git.merge@1:invoke', { inputs, taskId: task.id, approvalId })).toBe(
        '403 skill_side_effect_not_authorized',
      );

      const unreviewed = await operator.post('/tasks', { title: 't', acceptance });
      await runner.post(`/runs/${(await runner.begin(unreviewed)).run.id}:succeed`);
      expect(await runner.items(`/tasks/${unreviewed.id}/verifications`)).toMatchObject([
        { results: [{ reason: 'no_decision' }] },
      ]);
    });

    it('returns a rejected or conflicting task to the agent, and blocks it the third time', async () => {
      const { operator, task, read, handIn, decide, merge, feedback, lastComment } = await underReview();
      await decide('reject', 'Add a test.');
      expect(await read(task)).toMatchObject({ status: 'todo', verification: { status: 'failed' } });
      expect(await feedback()).toMatchObject({
        reason: 'approval_rejected',
        message: 'approval rejected: Add a test.',
      });
      expect(await lastComment()).toMatchObject({
        author: { kind: 'human', displayName: 'Operator' },
        body: 'Add a test.',
      });

      await handIn(task);
      await decide('approve');
      await merge('complete', { output: { merged: false, reason: 'conflict', details: 'in a.txt' } });
      expect((await read(task)).status).toBe('todo');
      expect(await feedback()).toMatchObject({
        reason: 'expectation_not_met',
        message: expect.stringContaining('conflict: in a.txt'),
      });

      await handIn(task);
      await decide('reject', 'No.');
      expect((await read(task)).status).toBe('blocked');
      expect((await operator.post(`/ext/tasks/${task.id}:retry`)).status).toBe('todo');
    });

    it('waits for a person when a protected branch refuses, and then repeats the merge alone', async () => {
      const { operator, task, read, pending, decide, merge, feedback, lastComment } = await underReview();
      const pullRequestUrl = 'https://forge.example/app/compare/main...task';
      await decide('approve');
      await merge('fail', {
        error: { code: 'push_rejected', message: 'protected', details: { pullRequestUrl } },
      });
      expect((await read(task)).status).toBe('blocked');
      expect((await feedback()).details.pullRequestUrl).toBe(pullRequestUrl);
      expect((await lastComment()).body).toContain(pullRequestUrl);

      expect((await operator.post(`/ext/tasks/${task.id}:retry`)).verification.status).toBe(
        'waiting_external',
      );
      expect(await pending()).toBeUndefined();
      expect(
        (await merge('complete', { output: { merged: true, reason: 'already_merged' } })).inputs.commit,
      ).toBe(COMMIT);
      expect((await read(task)).status).toBe('done');
      expect(await operator.items(`/runs?taskId=${task.id}`)).toHaveLength(1);
    });

    it('offers a merge again at once after each restart of its runner, however many there are', async () => {
      const { runner, task, read, decide, merge, advance } = await underReview();
      await decide('approve');
      for (let restart = 0; restart < 4; restart++) {
        const { id: sessionId } = await runner.session();
        expect(await runner.tries('/skill-invocations:claim', { ...MERGER, sessionId })).toBe('200');
        await advance(1);
        expect(await runner.tries('/skill-invocations:claim', MERGER)).toBe('204');
        await runner.post(`/sessions/${sessionId}:close`);
        await advance(1);
      }
      expect((await merge('fail', { error: { code: 'down', retryable: true } })).status).toBe('pending');
      await advance(31);
      await merge('complete', { output: { merged: true } });
      expect((await read(task)).status).toBe('done');
    });

    it('blocks a task whose merge no runner takes', async () => {
      const { runner, task, read, decide, advance, feedback } = await underReview();
      await decide('approve');
      await advance(901);
      expect([(await read(task)).status, (await feedback()).reason]).toEqual(['blocked', 'no_result']);
      expect(await runner.tries('/skill-invocations:claim', MERGER)).toBe('204');
    });

    it('withdraws the review or the queued merge of a cancelled task, but not a running merge', async () => {
      const { operator, runner, task, pending, decide, handIn } = await underReview();
      const cancelAndRedo = async () => {
        await operator.post(`/ext/tasks/${task.id}:cancel`);
        expect([await pending(), await runner.tries('/skill-invocations:claim', MERGER)]).toEqual([
          undefined,
          '204',
        ]);
        await operator.post(`/ext/tasks/${task.id}:retry`);
        await handIn(task);
        await decide('approve');
      };
      await cancelAndRedo();
      await cancelAndRedo();
      await runner.post('/skill-invocations:claim', MERGER);
      expect(await operator.tries(`/ext/tasks/${task.id}:cancel`)).toBe('409 skill_running');
    });

    it('holds a task behind a gate until it is decided', async () => {
      const { operator, runner, task, offered } = await start();
      const gated = await task();
      const { principal } = await operator.get('/harness/context');
      const gate = await operator.post('/approvals', {
        task: gated.id,
        assignedPrincipalId: principal.id,
        gate: true,
      });
      expect(await offered()).toEqual([]);
      expect(await runner.tries(`/tasks/${gated.id}:claim`, { sessionId: (await runner.session()).id })).toBe(
        '409 approval_required',
      );
      await operator.post(`/approvals/${gate.id}:approve`);
      expect(await offered()).toEqual(['A task']);
    });

    it('refuses checks that it could never decide', async () => {
      const { operator } = await start();
      for (const check of [
        { kind: 'external_state' },
        { kind: 'deterministic' },
        { kind: 'deterministic', spec: { skill: 'none@1' } },
        { kind: 'human', spec: { colour: 'red' } },
        { kind: 'human', when: ['published'] },
      ]) {
        expect(
          await operator.tries('/tasks', {
            title: 't',
            acceptance: [{ key: 'k', description: '', ...check }],
          }),
        ).toBe('422 invalid_acceptance_spec');
      }
    });
  });
};
