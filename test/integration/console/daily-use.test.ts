import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { expectAccessible } from '../../support/browser.js';
import { startDaemon } from '../../support/cpa.js';
import { scratch } from '../../support/scratch.js';
import { button, type Site, startSite, stateOf, tab, textOf } from './site.js';

let site: Site;
beforeAll(async () => {
  site = await startSite('serve');
  for (let number = 1; number <= 80; number++) {
    const description = number === 7 ? `${'Words. '.repeat(1000)}Zanzibar` : '';
    const { id } = await site.add(`Chore ${number}`, { description });
    await site.api('POST', `ext/tasks/${id}:cancel`, {});
  }
});
afterAll(() => site.close());

const titles = (page: Page) => expect.poll(() => page.locator('.task-row .title').allInnerTexts());
const offline = (page: Page) => page.locator('.offline');
const menu = async (page: Page, name: string) => {
  await button(page, 'More').click();
  await page.getByRole('menuitem', { name }).click();
};

it("keeps the reader's place in the list, and finds a task by any of its names", async () => {
  const page = await site.open('/list/cancelled/2');
  const isInPlace = () =>
    expect.poll(() => page.evaluate('location.hash + " " + scrollY')).toBe('#/list/cancelled/2 600');
  await titles(page).toHaveLength(30);
  await expectAccessible(page, 'list');
  await page.evaluate('scrollTo(0, 600)');
  for (const goBack of [() => page.goBack(), () => page.locator('.back').click()]) {
    await page.getByText('Chore 16', { exact: true }).click();
    await stateOf(page).toBe('Cancelled');
    await goBack();
    await isInPlace();
  }
  await page.reload();
  await isInPlace();

  const search = page.getByLabel('Search tasks');
  await search.fill('chore');
  await titles(page).toHaveLength(50);
  for (const name of ['TASK-13', 'zanzibar', '#13', 'Zanzibar', 'task/TASK-000013']) {
    await search.fill(name);
    await titles(page).toEqual([/13/.test(name) ? 'Chore 13' : 'Chore 7']);
  }
  await page.getByRole('link', { name: 'Needs you' }).click();
  await page.getByRole('link', { name: 'Show 1 matching task under All' }).waitFor();
  await page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name: 'Tasks' }).click();
  await titles(page).toHaveLength(50);
  expect(await search.inputValue()).toBe('');
});

it('adds a task once, says what is wrong beside the field, and keeps drafts', async () => {
  const page = await site.open('/');
  const dialog = page.getByRole('dialog');
  const [title, base] = [dialog.getByLabel('Title'), dialog.getByLabel('Base branch')];
  await button(page, 'New task').click();
  await title.fill('  ');
  await base.fill('no such..branch');
  await button(dialog, 'Add task').click();
  await textOf(dialog).toMatch(/Give the task a title[^]*Git allows no branch of this name/);
  await expectAccessible(page, 'new-task');
  await title.fill('Only once');
  await base.fill('main');
  await dialog.getByLabel('Priority').selectOption('high');

  site.proxy.fault = 'lose';
  await button(dialog, 'Add task').click();
  await textOf(dialog).toContain('The server does not answer');
  site.proxy.fault = null;
  await page.reload();
  await button(page, 'New task').click();
  await button(dialog, 'Add task').click();
  await stateOf(page).toBe('Queued');
  expect((await site.api('GET', 'v1/tasks?q=only+once')).items).toHaveLength(1);

  await page.getByRole('textbox', { name: 'Comment' }).fill('Half a thought');
  await tab(page, 'Activity');
  await page.reload();
  await tab(page, 'Overview');
  expect(await page.getByRole('textbox', { name: 'Comment' }).inputValue()).toBe('Half a thought');
  await button(page, 'New task').click();
  expect(
    await Promise.all([title, base, dialog.getByLabel('Priority')].map((field) => field.inputValue())),
  ).toEqual(['', '', 'medium']);
});

it('says that the server is stopped or frozen, and recovers by itself', async () => {
  const page = await site.open('/list/cancelled');
  await titles(page).toHaveLength(50);
  await site.stop();
  await page.getByText('Chore 80').click();
  await page.getByText('This page loads when the server is back').waitFor();
  await site.restart();
  await stateOf(page).toBe('Cancelled');

  site.proxy.fault = 'freeze';
  await textOf(offline(page)).toContain('The server does not answer');
  site.proxy.fault = null;
  await offline(page).waitFor({ state: 'detached' });
});

it('gives a link with the public address, and does not pretend to have signed out', async () => {
  const page = await site.open('/', { permissions: ['clipboard-read'] });
  await menu(page, 'Sign in another browser');
  await button(page, 'Copy').click();
  expect(await page.evaluate('navigator.clipboard.readText()')).toContain(`${site.publicUrl}/#/sign-in/`);
  await page.keyboard.press('Escape');

  site.proxy.fault = 'cut';
  await menu(page, 'Sign out');
  await page.getByText('You are still signed in').waitFor();
  site.proxy.fault = null;
  await page.keyboard.press('Escape');
  await menu(page, 'Sign out');
  await page.getByRole('heading', { name: 'Sign in', exact: true }).waitFor();
  await expectAccessible(page, 'sign-in');
});

it('is usable on a phone, where its help starts a runner', async () => {
  const page = await site.open('/list/cancelled', { viewport: { width: 320, height: 640 }, hasTouch: true });
  const filter = await page
    .getByRole('link', { name: /^Cancelled \d/ })
    .first()
    .boundingBox();
  expect(filter!.x + filter!.width).toBeLessThanOrEqual(320);
  await page.getByRole('link', { name: 'Runners', exact: true }).tap();
  await page.locator('.bar').last().tap();
  await textOf(page.locator('.scale').last()).toContain('$0.00 spent');
  await expectAccessible(page, 'no-runner');

  const command = (await page.locator('.command pre').innerText())
    .replace('RUNNER_KEY', site.keyOf('runner'))
    .replace('REPOSITORY', `file://${site.forge.path}`);
  const variables = Object.fromEntries([...command.matchAll(/(\w+)=(\S+)/g)].map((found) => found.slice(1)));
  expect(Object.keys(variables)).toContain('CONTROL_PLANE_AGENT_ADAPTER');
  const start = () =>
    startDaemon(scratch(), command.split('  cpa ').slice(1), { ...variables, ...site.runnerEnv });
  await Promise.all([start(), start()]);
  const names = page.locator('.panel:has(.tiles) h2');
  await expect.poll(async () => new Set(await names.allInnerTexts()).size).toBe(2);
  await expectAccessible(page, 'runners');
});

it('asks for the repository of a new task when there are several', async () => {
  const metadata = {
    runnerOffer: {
      repositories: [
        { name: 'other', address: 'repo:other' },
        { name: 'service', address: 'repo:service' },
      ],
    },
  };
  await site.api('POST', 'v1/sessions', { clientName: 'second', metadata }, site.keyOf('runner'));
  const page = await site.open('/');
  await button(page, 'New task').click();
  await page.getByLabel('Title').fill('Elsewhere');
  await page.getByRole('dialog').getByLabel('Repository').selectOption('other');
  await button(page, 'Add task').click();
  await stateOf(page).toBe('Queued');
  expect((await site.api('GET', 'v1/tasks?q=elsewhere')).items).toMatchObject([
    { customFields: { repository: 'other' } },
  ]);
});
