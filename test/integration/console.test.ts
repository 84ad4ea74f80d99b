import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.js';
import { cpa, startDaemon } from '../support/cpa.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { stateOf, tab, textOf } from './console/site.js';

const AGENT = fileURLToPath(new URL('../server/console/scripted-agent.mjs', import.meta.url));
const RUNNER_FILE = 'version: 1\nchecks:\n  - name: not-empty\n    run: test -s greeting.txt\n';

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

function setUp() {
  const folder = scratch();
  const forge = createForge(folder, 'service', {
    'greeting.txt': 'Hello\n',
    '.agents/runner.yaml': RUNNER_FILE,
  });
  const gate = join(folder, 'gate');
  const runnerEnv = {
    CONTROL_PLANE_AGENT_PLUGINS: AGENT,
    CONTROL_PLANE_AGENT_ADAPTER: 'scripted',
    CONTROL_PLANE_AGENT_CHECKS: 'on',
    TEST_GATE: gate,
  };
  return { folder, forge, runnerEnv, letAgentFinish: () => writeFileSync(gate, '') };
}

async function signInLink(folder, daemon) {
  await expect.poll(daemon.output).toContain('cpa console');
  return (await cpa(folder, ['console'])).stdout;
}

const changedLines = (page: Page) =>
  expect.poll(() => page.locator('.diff-line:is(.added, .deleted) .code').allInnerTexts());

async function addTask(page: Page, title: string, description = '') {
  await page.getByRole('button', { name: 'New task' }).click();
  await page.getByLabel('Title').fill(title);
  await page.getByRole('textbox', { name: 'Description' }).fill(description);
  await page.getByRole('button', { name: 'Add task' }).click();
  await page.getByRole('heading', { name: title }).waitFor();
}

async function decide(page: Page, action: string, confirmation: string, comment = '') {
  await page.getByRole('button', { name: action, exact: true }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('textbox').fill(comment);
  await dialog.getByRole('button', { name: confirmation }).click();
  await dialog.waitFor({ state: 'detached' });
}

it("takes a new task through live output, a rejection and approval to the forge's main", async () => {
  const { folder, forge, runnerEnv, letAgentFinish } = setUp();
  const daemon = await startDaemon(folder, ['up', '--repo', forge.path], runnerEnv);
  const { page, faults } = await openPage(browser);
  await page.goto(await signInLink(folder, daemon));
  await page.getByText('No tasks yet').waitFor();
  expect(page.url()).not.toContain('sign-in');

  await addTask(page, 'Change the greeting');
  await tab(page, 'Activity');
  await textOf(page.locator('.action.running').first()).toContain('make test');
  await textOf(page.locator('[aria-current=step]')).toBe('Agent');
  await stateOf(page).toBe('Running');

  forge.commit({ 'other.txt': 'Work of somebody else\n' });
  letAgentFinish();
  await stateOf(page).toBe('Needs review');
  await tab(page, 'Overview');
  await textOf(page.getByRole('region', { name: 'Summary' }).locator('strong')).toBe('Hi');
  await textOf(page.getByRole('region', { name: 'Checks' })).toMatch(/Passed\s+not-empty/);
  await textOf(page.getByRole('region', { name: 'Attempt 1' })).toContain('$0.25');
  await tab(page, 'Transcript');
  await page.getByRole('button', { name: 'Bash make test' }).click();
  await page.getByText('3 tests passed').waitFor();
  await tab(page, 'Changes');
  await changedLines(page).toEqual(['Hello', 'Hi']);

  await decide(page, 'Reject', 'Send back', 'Say good morning instead');
  await page.getByText('Attempt 2 handed in').waitFor();
  await changedLines(page).toEqual(['Hello', 'Good morning']);
  expect(forge.git('show', 'main:greeting.txt')).toBe('Hello');

  await decide(page, 'Approve', 'Approve and merge');
  await stateOf(page).toBe('Done');
  expect(forge.git('show', 'main:greeting.txt')).toBe('Good morning');
  await page.getByText(`Merged as ${forge.git('rev-parse', 'main').slice(0, 8)}`).waitFor();

  await page.reload();
  await changedLines(page).toEqual(['Hello', 'Good morning']);
  await page.getByLabel('Attempt', { exact: true }).selectOption('1');
  await changedLines(page).toEqual(['Hello', 'Hi']);

  await page.getByRole('link', { name: 'Runners' }).click();
  await textOf(page.getByRole('region', { name: 'Cost per day' })).toContain('$0.50');
  await page.getByRole('heading', { name: 'Disk budget' }).waitFor();
  expect(faults).toEqual([]);
});

it('is worked by keyboard alone, and shows the diff of a runner with another disk', async () => {
  const { folder, forge, runnerEnv, letAgentFinish } = setUp();
  const server = await startDaemon(folder, ['serve', '--repo', forge.path]);
  const { page, faults } = await openPage(browser);
  const { keyboard } = page;
  const focused = () => expect.poll(() => page.evaluate('document.activeElement.tagName'));
  const answerDialog = async (text) => {
    await focused().toMatch(/INPUT|TEXTAREA/);
    await keyboard.type(text);
    await keyboard.press('Control+Enter');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  };
  await page.goto(await signInLink(folder, server));
  await page.getByText('No tasks yet').waitFor();
  await keyboard.press('n');
  await answerDialog('Change the greeting');
  await stateOf(page).toBe('Queued');
  await keyboard.press('t');
  await page.getByText('No runner is connected').waitFor();

  letAgentFinish();
  const runner = await startDaemon(scratch(), ['run'], {
    ...runnerEnv,
    CONTROL_PLANE_SERVER: server.url,
    CONTROL_PLANE_API_KEY: readFileSync(join(folder, 'data/server/runner.key'), 'utf8'),
    CONTROL_PLANE_AGENT_REPO: `file://${forge.path}`,
  });
  await page.getByRole('region', { name: 'Needs review' }).waitFor();
  await runner.stop();
  await expect.poll(() => page.title()).toBe('(1) Control Plane');
  await keyboard.press('j');
  await keyboard.press('Enter');
  await stateOf(page).toBe('Needs review');
  await keyboard.press('2');
  await changedLines(page).toEqual(['Hello', 'Hi']);
  await keyboard.press('r');
  await answerDialog('Try again');
  await stateOf(page).toBe('Queued');
  expect(faults).toEqual([]);
});

it("cancels and retries on a phone, and keeps a task's text from acting", async () => {
  const { folder, forge, runnerEnv, letAgentFinish } = setUp();
  const daemon = await startDaemon(folder, ['up', '--repo', forge.path], {
    ...runnerEnv,
    CONTROL_PLANE_AGENT_CONTROL_POLL_SECONDS: '0.2',
  });
  const { page, faults } = await openPage(browser, { viewport: { width: 360, height: 740 }, hasTouch: true });
  await page.goto(await signInLink(folder, daemon));
  const markup = '<img src="/x" onerror="document.title=1">';
  await addTask(
    page,
    `${markup} ${'long'.repeat(40)}`,
    `${markup}\n\n[link](javascript:void(0)) ![picture](${daemon.url}/x.png)`,
  );
  await tab(page, 'Activity');
  await textOf(page.locator('.action.running').first()).toContain('make test');

  await decide(page, 'Cancel', 'Cancel task');
  await stateOf(page).toBe('Cancelled');
  await tab(page, 'Overview');
  await textOf(page.getByRole('region', { name: 'Attempt 1' })).toContain('Cancelled');
  const description = page.getByRole('region', { name: 'Description' });
  await textOf(description).toContain(markup);
  expect(await page.locator('main img').count()).toBe(0);
  expect(await description.getByRole('link').allInnerTexts()).toEqual(['picture']);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);

  letAgentFinish();
  await decide(page, 'Retry', 'Retry');
  await stateOf(page).toBe('Needs review');

  forge.commit({ '.agents/runner.yaml': RUNNER_FILE.replace('test -s greeting.txt', 'expr 6 \\* 7; false') });
  await addTask(page, 'A needless wish');
  await textOf(page.locator('.notice')).toContain('The agent changed nothing, and checks failed');
  await tab(page, 'Overview');
  await textOf(page.locator('.check-output:visible')).toBe('42');
  await decide(page, 'Answer', 'Send answer', 'Look again');
  await page.getByRole('region', { name: 'Attempt 2' }).waitFor({ state: 'attached' });
  await decide(page, 'Close', 'Close task');
  await stateOf(page).toBe('Done');

  await addTask(page, 'An unclear wish');
  await stateOf(page).toBe('Blocked');
  await textOf(page.locator('.notice')).toContain('Which language should the greeting be in?');
  expect(faults).toEqual([]);
});

it('says why a link, a key or a page does not work, and that the server is gone', async () => {
  const { folder } = setUp();
  const server = await startDaemon(folder, ['serve']);
  const link = await signInLink(folder, server);
  const [{ page: first }, { page, faults }] = [await openPage(browser), await openPage(browser)];
  await first.goto(link);
  await first.getByText('No tasks yet').waitFor();

  await page.goto(link);
  await textOf(page.getByRole('alert')).toContain('This link has been used');
  const signInWith = async (name) => {
    await page.getByLabel('Your key').fill(readFileSync(join(folder, `data/server/${name}.key`), 'utf8'));
    await page.keyboard.press('Enter');
  };
  await signInWith('runner');
  await textOf(page.getByRole('alert')).toBe('This is not a person’s key, or it has been revoked.');
  await signInWith('operator');
  await page.getByText('No tasks yet').waitFor();

  const ground = () => expect.poll(() => page.evaluate('getComputedStyle(document.body).backgroundColor'));
  await ground().toBe('rgb(247, 248, 250)');
  await page.getByRole('button', { name: 'Use the dark theme' }).click();
  await ground().toBe('rgb(16, 18, 22)');

  await page.goto(`${server.url}/#/tasks/NONE-1`);
  await textOf(page.getByRole('alert')).toContain('There is no task NONE-1.');
  await page.getByRole('button', { name: 'More' }).click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();

  await first.evaluate('dispatchEvent(new Event("offline"))');
  await server.stop();
  await textOf(first.getByRole('alert')).toContain('The server does not answer');
  expect(faults).toEqual([]);
});
