import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { expectAccessible } from '../../support/browser.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { AGENT_CLIS } from '../../support/agent-clis.js';
import { button, type Site, startSite, stateOf, tab, textOf } from './site.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const LATER = { startDate: '2999-01-01T00:00:00Z' };

let site: Site;
let model: Awaited<ReturnType<typeof startScriptedModel>>;
beforeAll(async () => {
  model = await startScriptedModel();
  site = await startSite('up', { '.gitignore': '*.log\n' }, (home) => ({
    ...DEFAULT_SANDBOX,
    ...AGENT_CLIS['claude-code'](model.url, home),
    CONTROL_PLANE_AGENT_ADAPTER: 'claude-code',
    CONTROL_PLANE_BUDGET_DAY_USD: '20',
  }));
});
afterAll(async () => {
  await site.close();
  model.stop();
});

const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const go = (page: Page, address: string) => page.goto(`${site.url}#${address}`);

async function handsOn(page: Page, name: string) {
  await button(page, 'Edit or submit').click();
  await page.getByRole('menuitem', { name }).click();
  return page.getByRole('dialog');
}

async function confirm(page: Page, verb: string) {
  await button(page.getByRole('dialog'), verb).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

it("answers and steers Claude Code under its live conversation, and shows its cost against the task's budget", async () => {
  model.script(
    { say: `Tabs or spaces? ${MARKUP}` },
    { shell: 'expr 6 + 36' },
    { shell: 'touch held.log; until [ -e go.log ]; do sleep 0.05; done' },
    { shell: 'echo tabs > style.txt' },
    { say: 'Done, with tabs.' },
  );
  site.forge.commit({ 'dropped.txt': 'To be taken out of main\n' });
  const { publicId } = await site.add('Settle the style', { customFields: { budgetUsd: 5 } });
  const page = await site.open(`/tasks/${publicId}/transcript`, { permissions: ['notifications'] });
  const transcript = region(page, 'Transcript');
  await page.getByLabel('Your answer').fill('Tabs, please');
  await textOf(transcript).toContain(`Tabs or spaces? ${MARKUP}`);
  await expectAccessible(page, 'answer');
  await button(page, 'Notify me when a task needs me').click();
  await page.evaluate(`window.told = [];
    document.hasFocus = () => false;
    window.Notification = class extends Notification {
      constructor(title, options) { super(title, options); told.push(title + ' ' + options.body); }
    }; 0`);
  await button(page, 'Send answer').click();

  await button(page, 'Bash expr 6 + 36').click();
  const result = page.locator('.call pre').last();
  await textOf(result).toMatch(/^42/);
  const held = await vi.waitFor(() => {
    const files = readdirSync(join(site.folder, 'data'), { recursive: true, encoding: 'utf8' });
    const found = files.find((file) => file.endsWith('held.log'));
    expect(found).toBeDefined();
    return join(site.folder, 'data', found!);
  }, 60_000);
  await stateOf(page).toBe('Running');
  expect(model.requests[1].text).toContain('Tabs, please');

  await page.getByLabel('Message to the agent').fill('Keep it short');
  await button(page, 'Send').click();
  await textOf(region(page, 'Steer the agent')).toMatch(/Not delivered yet\s+Keep it short/);
  await expectAccessible(page, 'conversation');
  writeFileSync(join(dirname(held), 'go.log'), '');
  await textOf(transcript).toMatch(/Keep it short[^]*Done, with tabs\./);
  await stateOf(page).toBe('Needs review');
  await textOf(result).toMatch(/^42/);
  await expect.poll(() => page.evaluate('told')).toContain(`${publicId}: Needs review Settle the style`);

  await tab(page, 'Overview');
  await textOf(region(page, 'Spend')).toMatch(/\$0\.0030 of \$5\.00[^]*\$0\.0030 of \$20\.00/);
  await textOf(region(page, 'Comments')).toMatch(/delivered in attempt 2\s+Keep it short/);
  await textOf(region(page, 'Task')).toMatch(/Repository\s+service[^]*Added by\s+Operator/);

  await handsOn(page, 'Submit the branch');
  await confirm(page, 'Submit');
  await page.getByText('Attempt 3 handed in').waitFor();
  expect(model.requests).toHaveLength(5);

  site.forge.git('update-ref', 'refs/heads/main', 'main~1');
  await page.reload();
  await textOf(page.locator('.standing')).toContain('a merge on the forge would bring them back');
  await expectAccessible(page, 'review');
});

it('says in one place why work stands still, and lets a person mend that by editing', async () => {
  const first = await site.add('First', LATER);
  const { publicId, id } = await site.add('Second', LATER);
  await site.api('POST', `ext/tasks/${id}:edit`, { after: [first.id] });
  await site.api('POST', `ext/tasks/${first.id}:cancel`, {});
  const page = await site.open('/list/cancelled');
  await page.getByLabel('Search tasks').fill('first');
  await page.getByRole('link', { name: 'Queued 0' }).waitFor();
  const standstill = region(page, 'Why work stands still');
  await textOf(standstill).toMatch(/waits for TASK-\d+, which was cancelled\. Retry that task/);
  await expectAccessible(page, 'standstill');
  await standstill.getByRole('link', { name: publicId }).click();

  const dialog = await handsOn(page, 'Edit');
  await dialog.getByLabel('Title').fill('Second, alone');
  await dialog.getByLabel('Budget in dollars').fill('2.5');
  await dialog.getByLabel('After these tasks').fill('NONE-1');
  await button(dialog, 'Save').click();
  await textOf(dialog).toContain('There is no task NONE-1');
  await expectAccessible(page, 'edit');
  await dialog.getByLabel('After these tasks').fill('');
  await site.api('POST', `ext/tasks/${id}:edit`, { priority: 'high' });
  await site.api('POST', `ext/tasks/${id}:edit`, { title: 'Their title' });
  await button(dialog, 'Save').click();
  await textOf(dialog).toMatch(/Somebody else has changed this meanwhile\s+Title: Their title\s+Nothing was/);
  expect((await site.api('GET', `v1/tasks/${id}`)).title).toBe('Their title');
  await expectAccessible(page, 'clash');
  await confirm(page, 'Save');
  await textOf(page.locator('.notice')).toContain('starts at 2999-01-01');
  expect(await site.api('GET', `v1/tasks/${id}`)).toMatchObject({
    title: 'Second, alone',
    priority: 'high',
    customFields: { budgetUsd: 2.5, repository: 'service' },
  });
});

it("makes no link of a forge's address that is not a web address", async () => {
  const { publicId } = await site.add('From an issue', { ...LATER, customFields: { budgetUsd: 5 } });
  const page = await site.open('/');
  const forge = {
    issue: { number: 7, url: 'javascript:alert(1)' },
    pullRequest: { number: 8, url: 'https://forge.example/pulls/8', state: 'open', draft: false },
    ci: { state: 'failed', failed: [MARKUP] },
    wait: 'The pull request conflicts with main.',
  };
  const view = await site.api('GET', `ext/console/tasks/${publicId}`);
  await page.route(`**/console/tasks/${publicId}`, (route) => route.fulfill({ json: { ...view, forge } }));
  await go(page, `/tasks/${publicId}`);
  await textOf(region(page, 'Forge')).toContain(`Failed: ${MARKUP}`);
  expect(await region(page, 'Forge').getByRole('link').allInnerTexts()).toEqual(['#8, open']);
  await page.getByText(forge.wait).waitFor();
  await expectAccessible(page, 'forge');
});

it('keeps schedules and people, and shows a viewer no button that changes anything', async () => {
  const { publicId } = await site.add('Only to read', LATER);
  const page = await site.open('/schedules');
  const dialog = page.getByRole('dialog');
  await button(page, 'New schedule').click();
  await dialog.getByLabel('Title').fill('Update the dependencies');
  await dialog.getByLabel('Name').fill('leap-day');
  await dialog.getByLabel('Cron line').fill('0 6 29 2 *');
  await confirm(page, 'Add schedule');
  await textOf(page.locator('.roster-row')).toMatch(/Update the dependencies[^]*Next on Feb 29/);
  await expectAccessible(page, 'schedules');

  await page.getByRole('link', { name: 'People' }).click();
  await button(page, 'New person').click();
  await dialog.getByLabel('Name').fill('Reader');
  await dialog.getByLabel('Role').selectOption('viewer');
  await button(dialog, 'Add person').click();
  const key = await dialog.getByLabel('Key').inputValue();
  await button(dialog, 'Close').click();
  await dialog.waitFor({ state: 'detached' });
  await textOf(page.locator('.roster-row')).toMatch(/Reader\s+Viewer/i);
  await expectAccessible(page, 'people');

  const viewer = await site.open('/people', { key, permissions: ['notifications'] });
  await viewer.getByText('You are signed in as Reader').waitFor();
  for (const [address, text] of [
    ['/people', 'Reads tasks'],
    ['/schedules', 'leap-day'],
    [`/tasks/${publicId}`, 'There is only the title.'],
  ]) {
    await go(viewer, address);
    await viewer.getByText(text).waitFor();
    await viewer.keyboard.press('n');
    const controls = viewer.getByRole('button').or(viewer.getByRole('textbox'));
    const names = await controls.evaluateAll((all) => all.map((each) => each.getAttribute('aria-label')));
    expect(names).toEqual(['Use the dark theme', 'More']);
  }

  await button(page, 'Remove Reader').click();
  await confirm(page, 'Remove');
  await viewer.getByRole('heading', { name: 'Sign in', exact: true }).waitFor();
  await go(page, '/schedules');
  await button(page, 'Remove leap-day').click();
  await confirm(page, 'Remove');
  await page.getByText('No schedules yet').waitFor();
});

it('narrows the list to a repository', async () => {
  await site.add('Here', LATER);
  const repositories = ['other', 'service'].map((name) => ({ name, address: `repo:${name}` }));
  const session = { clientName: 'second', metadata: { runnerOffer: { repositories } } };
  await site.api('POST', 'v1/sessions', session, site.keyOf('runner'));
  await site.add('Elsewhere', { ...LATER, customFields: { repository: 'other' } });
  const page = await site.open('/');
  await page.getByText('Here', { exact: true }).waitFor();
  await page.getByRole('combobox', { name: 'Repository' }).waitFor();
  await expectAccessible(page, 'filters');
  await page.getByRole('combobox', { name: 'Repository' }).selectOption('other');
  await expect
    .poll(() => page.locator('.task-row').allInnerTexts())
    .toEqual([expect.stringMatching(/^Elsewhere[^]*other/)]);
});

it('narrows the list to an agent, and tells two causes of one kind apart', async () => {
  for (const key of ['coder', 'writer']) {
    const spec = {
      displayName: key,
      executor: { kind: 'echo' },
      workingCopy: { repository: site.forge.path },
    };
    await site.api('POST', 'ext/agents:apply', { apiVersion: 'taimen.ai/v1', kind: 'Agent', key, spec });
  }
  for (const [title, key] of [
    ['Code', 'coder'],
    ['More code', 'coder'],
    ['Prose', 'writer'],
  ])
    await site.add(title, { assigneeId: `agent:${key}`, customFields: { repository: 'service' } });
  const page = await site.open('/');
  await page.getByRole('combobox', { name: 'Agent' }).selectOption('writer');
  await expect
    .poll(() => page.locator('.task-row').allInnerTexts())
    .toEqual([expect.stringMatching(/^Prose[^]*writer/)]);
  await expect
    .poll(() => page.locator('.reason').allInnerTexts())
    .toEqual([
      expect.stringMatching(/TASK-\d+, TASK-\d+[^]*assigned to coder/),
      expect.stringContaining('assigned to writer'),
    ]);
  await expectAccessible(page, 'agents');
});
