import { expect, it } from 'vitest';
import { deployment } from './support.js';
import { fleetNode, PASSWORD } from './taimen/fleet-node.js';

const GREET = `node -e "require('net').connect(process.env.DB_PORT, process.env.DB_HOST).pipe(process.stdout)"`;
const RUNNER_FILE = JSON.stringify({
  version: 1,
  setup: `test "$(${GREET})" = hello`,
  services: {
    db: { template: 'postgres-16', env: { DB_HOST: '{host}', DB_PORT: '{port}', DB_WORD: '{password}' } },
  },
  checks: [{ name: 'tests', run: `${GREET}; echo " $DB_WORD"; exit 1`, services: ['db'] }],
});

async function onNode() {
  const site = await deployment({ files: { '.agents/runner.yaml': RUNNER_FILE } });
  site.describeAgent({ workingCopy: { repository: `file://${site.forge.path}`, checks: true } });
  return { ...site, node: await fleetNode(site.folder) };
}

it.each(['open', 'registries'])(
  "with the network %s, gives the node's services to setup, the agent and the checks",
  async (network) => {
    const { node, taimen, assign, start, settled, published } = await onNode();
    const shell = `(grep -c 'DB_HOST, DB_PORT'; ${GREET}; env | grep FLEET; cat ../../../fleet-token) > work.txt; true`;
    const task = assign({ customFields: { shell } });
    const runner = await start({ ...node.variables, CONTROL_PLANE_AGENT_NETWORK: network });
    const { output } = await settled(task);
    expect(published(task)).toBe('1\nhello');
    expect(output.checks.results[0].output).toContain('hello <redacted>');
    expect(JSON.stringify(taimen.calls) + runner.log()).not.toContain(PASSWORD);
    expect(node.asked).toEqual([
      { agentKey: 'coder', replica: 3, services: { db: { template: 'postgres-16' } }, waitSeconds: 600 },
    ]);
    await expect.poll(() => node.calls.at(-1)).toBe('release');
  },
);

it('blocks a task that the node refuses, queues one that it cannot serve yet, and stops waiting on a cancel', async () => {
  const { node, assign, start, settled, operator } = await onNode();
  await start({ ...node.variables, CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.1' });

  node.next.poll.push([200, { status: 'rejected', reason: 'service_template_unavailable' }]);
  const refused = assign();
  expect((await settled(refused)).failureReason).toBe('service_template_unavailable');
  expect(refused.status).toBe('stuck');

  node.next.poll.push([200, { status: 'unavailable' }]);
  const delayed = assign();
  expect((await settled(delayed)).failureReason).toBe('test_services_unavailable');
  expect((await settled(delayed, 2)).status).toBe('succeeded');
  await expect.poll(() => node.calls.at(-1)).toBe('release');

  node.status = 'pending';
  const waiting = assign();
  await expect.poll(() => node.calls.at(-1)).toBe('poll');
  await operator('cancel', waiting.publicId);
  expect((await settled(waiting)).status).toBe('cancelled');
  await expect.poll(() => node.calls.at(-1)).toBe('release');
});

it('has doctor accept services only where a node is set up whole', async () => {
  const { node, run } = await onNode();
  expect((await run({}, ['doctor'])).stdout).toContain('declares services, so every task is blocked');
  const whole = await run(node.variables, ['doctor']);
  expect([whole.exitCode, whole.stdout]).toEqual([0, expect.stringContaining('as replica 3 of coder')]);
  expect(await run({ ...node.variables, FLEET_REPLICA: undefined }, ['run'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Set FLEET_REPLICA.'),
  });
  expect(node.calls).toEqual([]);
});
