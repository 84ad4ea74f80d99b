import { expect, it, onTestFinished } from 'vitest';
import { expectAccessible, launchBrowser, openPage } from '../../support/browser.js';
import { FORGES } from '../../support/forges/index.js';
import { team } from '../forges/support.js';
import { button, textOf } from './site.js';

const MARKUP = '<img src=x onerror=alert(1)> [log](https://ci.example)';

it("shows a task's issue, pull request and failed CI, and keeps their text from acting", async () => {
  const [forge, browser] = await Promise.all([FORGES.github(), launchBrowser()]);
  onTestFinished(async () => void (await Promise.all([forge.stop(), browser.close()])));
  const { api, issue, repository, start } = await team(forge);
  const work = await issue('Greet', (attempt) => (attempt > 1 ? { shell: 'true' } : {}), MARKUP);
  const daemon = await start();
  const pull = await work.pull();
  await repository.setStatus(pull.head, MARKUP, 'failure', MARKUP);
  await work.reaches('review', 2);

  const { page, faults } = await openPage(browser);
  const { ticket } = await api('/ext/console/links', {});
  await page.goto(`${daemon.url}/#/sign-in/${ticket}/tasks/${(await work.task()).publicId}`);
  const panel = page.getByRole('region', { name: 'Forge' });
  await textOf(panel).toContain(`Failed: ${MARKUP}`);
  const links = panel.getByRole('link');
  expect(await links.allInnerTexts()).toEqual([`#${work.number}`, `#${pull.number}, open`]);
  expect(await links.first().getAttribute('href')).toBe(work.url);
  await textOf(page.locator('.notice', { hasText: 'On the forge' })).toContain(`CI has failed: ${MARKUP}`);
  expect(await page.locator('main img, .notice a').count()).toBe(0);
  await expectAccessible(page, 'pull-request');

  await button(page, 'Approve').click();
  await textOf(page.getByRole('dialog')).toContain('CI has failed on the pull request.');
  expect(faults).toEqual([]);
});
