import { expect, it } from 'vitest';
import { stateOf } from '../../../src/modules/protocol/task-state.js';
import { OPERATOR } from '../../../src/modules/server/access/principals.js';
import { ConsoleModule } from '../../../src/modules/server/console/console.module.js';
import { startHarness } from '../suite/harness.js';

it.each([false, true])(
  'gives one state and one reason while an approval is open (gate: %s)',
  async (gate) => {
    const imports = [ConsoleModule.forRoot({ forges: [] })];
    const { operator, runner, task, read, offered } = await startHarness(async () => ({}), { imports });
    const { id, publicId } = await task();
    await operator.post('/approvals', { task: id, gate, assignedPrincipalId: OPERATOR.id });

    const session = await runner.session();
    const view = await operator.get(`/ext/console/tasks/${publicId}`);
    const [row] = await operator.items('/ext/console/tasks');
    expect([stateOf(await read({ id })), view.state, row.state]).toEqual(['queued', 'queued', 'queued']);
    expect(view.review.approval.gate).toBe(gate);
    expect(await offered()).toEqual(gate ? [] : ['A task']);

    const claim = await runner.send('POST', `/tasks/${id}:claim`, { sessionId: session.id });
    expect(claim.outcome).toBe(gate ? '409 approval_required' : '200');
    expect(view.wait?.message).toBe(claim.body.error?.message);
  },
);
