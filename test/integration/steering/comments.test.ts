import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownSite, sharedSite, type Site } from '../../pitfalls/support/site.js';
import { type Task, until } from '../../pitfalls/support/task.js';
import { runsOf } from '../../runner/support.js';

/** A shell line that waits at `name`, if the test holds that place. */
const gate = (site: Site, name: string) => {
  const file = join(site.scripts, name);
  return `if [ -e ${file}.held ]; then touch ${file}.reached; while [ -e ${file}.held ]; do sleep 0.05; done; fi`;
};

const site = sharedSite((site) =>
  site.forge.commit({
    '.agents/runner.yaml': JSON.stringify({
      version: 1,
      setup: gate(site, 'setup'),
      checks: [{ name: 'unit', run: gate(site, 'check') }],
    }),
  }),
);

function hold(name: string) {
  const file = join(site.scripts, name);
  rmSync(`${file}.reached`, { force: true });
  writeFileSync(`${file}.held`, '');
  return { reached: () => until(() => existsSync(`${file}.reached`)), letGo: () => rmSync(`${file}.held`) };
}

/** An agent that takes no input while it works. Each turn adds a line, which says whether its prompt had the word. */
const agent = (site: Site, { id }: Task, more = '') =>
  `if grep -q '> Use tabs' ${site.scripts}/${id}.prompt; then echo heard; else echo deaf; fi >> ${id}.txt; ${more}`;
const turnsOf = (task: Task) => task.published(`${task.id}.txt`).split('\n');
const say = ({ id }: Task, at = site) => at.api.post(`/v1/tasks/${id}/comments`, { body: 'Use tabs' });
const deliveries = async ({ id }: Task, at = site) => (await at.api.get(`/ext/tasks/${id}/deliveries`)).items;

test('a comment during setup is in the first prompt', async () => {
  const [task, setup] = [site.task(), hold('setup')];
  await task.start(agent(site, task));
  await setup.reached();
  const { id } = await say(task);
  setup.letGo();
  const { run } = await task.finished();
  expect(turnsOf(task)).toEqual(['heard']);
  expect(await deliveries(task)).toMatchObject([{ id, runId: run.id }]);
});

test('a comment during the turn gives one more before the hand-in, and the sender sees it delivered', async () => {
  const task = site.task();
  await task.start(agent(site, task, 'pause'));
  await task.paused();
  const sending = site.cpa(['task', 'comment', task.id, '-m', 'Use tabs', '--wait']);
  await until(async () => (await site.api.list(`/v1/tasks/${task.id}/comments`)).length);
  expect((await site.cpa(['task', 'show', task.id])).stdout).toContain('by Operator (not delivered yet');
  task.resume();
  const { artifacts } = await task.finished();

  expect(await sending).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('delivered to the agent in attempt 1'),
  });
  expect(turnsOf(task)).toEqual(['deaf', 'heard']);
  expect(task.prompt).toMatch(/## New messages[^]*> Use tabs/);
  expect(artifacts.filter(({ type }) => type === 'transcript')).toHaveLength(2);
  expect((await site.cpa(['task', 'show', task.id])).stdout).toMatch(
    /State +review[^]*\(delivered to the agent/,
  );

  const late = await site.cpa(['task', 'comment', task.id, '-m', 'And spaces', '--wait']);
  expect(late).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('only if the work is rejected'),
  });
});

test('a comment during the checks gives one more turn, and the checks run again', async () => {
  const [task, check] = [site.task(), hold('check')];
  await task.start(agent(site, task));
  await check.reached();
  await say(task);
  check.letGo();
  const { actions } = (await task.finished()) as any;
  expect(turnsOf(task)).toEqual(['deaf', 'heard']);
  expect(actions.filter(({ action }) => action === 'checks.run')).toHaveLength(2);
});

test('a comment during the push gets a run of its own before any review', async () => {
  const [task, push] = [site.task(), hold('push')];
  site.forgeHook(gate(site, 'push'));
  await task.start(agent(site, task));
  await push.reached();
  await say(task);
  push.letGo();
  const { id, verification } = await until(async () => {
    const read = await site.api.get(`/v1/tasks/${task.id}`);
    return read.verification && read;
  });
  expect(turnsOf(task)).toEqual(['deaf', 'heard']);
  expect(await site.api.list(`/v1/runs?taskId=${id}`)).toHaveLength(2);
  expect(verification).toMatchObject({ attempt: 1, status: 'waiting_human' });
});

test('an agent that gives up with a comment waiting has one more turn, and a new text reaches it too', async () => {
  const task = site.task();
  const givesUp = `pause; grep -q heard ${task.id}.txt || echo "Tabs or spaces?" > "$CONTROL_PLANE_BLOCKED_FILE"`;
  const { run } = await task.attemptAround(agent(site, task, givesUp), async () => {
    const edited = await site.cpa(['task', 'edit', task.id, '-d', 'Use tabs']);
    expect(edited.stdout).toContain('The agent gets the new text');
  });
  expect([run.status, turnsOf(task)]).toEqual(['succeeded', ['deaf', 'heard']]);
});

test('a comment and a directive that a killed runner never delivered are in the next prompt', async () => {
  const own = ownSite();
  await own.up();
  const task = own.task();
  const once = join(own.scripts, 'once');
  await task.start(agent(own, task, `[ -e ${once} ] || { touch ${once}; pause; }`));
  await task.paused();
  const [run] = await runsOf(own, task.id);
  const comment = await say(task, own);
  const { controlMessage } = await own.api.post(`/v1/runs/${run.id}/control-messages`, {
    operation: 'queue',
    directive: 'Then add a test',
    causalPosition: 'now',
    expectedRunVersion: run.version,
  });
  await own.daemon.stop('SIGKILL');
  await own.up();
  await until(async () => (await own.api.get(`/v1/tasks/${task.id}`)).verification);
  expect(readFileSync(join(own.scripts, `${task.id}.prompt`), 'utf8')).toMatch(
    /> Use tabs[^]*> Then add a test/,
  );
  expect((await deliveries(task, own)).map(({ id }) => id)).toEqual([comment.id, controlMessage.id]);
});
