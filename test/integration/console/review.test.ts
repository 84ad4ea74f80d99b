import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { expectAccessible } from '../../support/browser.js';
import { button, type Site, startSite, stateOf, tab, textOf } from './site.js';

const picture = (path) => readFileSync(new URL(`../../../demo/shop/${path}`, import.meta.url));
const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line(at + 1)}\n`).join('');
const LIMITS = lines(100, (at) => `export const limit${at} = read('<b>${at}</b>'); // In seconds.`);
const RAISED = LIMITS.replace('limit50 = read', 'limit50 = readTwice');
const CHECKS = 'version: 1\nchecks:\n  - name: alone\n    run: echo counted; ! test -e one -a -e other\n';

let site: Site;
beforeAll(async () => {
  site = await startSite('up', {
    '.agents/runner.yaml': CHECKS,
    'src/app/limits.ts': LIMITS,
    'logo.png': picture('assets/logo.png'),
    'endings.txt': 'same\n',
    'latin.txt': Buffer.from('café\n', 'latin1'),
    'old.txt': lines(30, (at) => `line ${at}`),
    'shared.txt': 'base\n',
  });
});
afterAll(() => site.close());

const changedLines = (page: Page) =>
  expect.poll(() => page.locator('.diff-line:is(.added, .deleted) .code').allInnerTexts());
const notices = (page: Page) =>
  expect.poll(async () => (await page.locator('.notice').allInnerTexts()).join('\n'));

async function openTask(title: string, script: object, place = 'changes') {
  site.script(title, script);
  return site.open(`/tasks/${(await site.add(title)).publicId}/${place}`);
}

async function decide(page: Page, action: string, confirmation: string, comment = '') {
  await button(page, action).click();
  await page.getByRole('dialog').getByRole('textbox').fill(comment);
  await button(page.getByRole('dialog'), confirmation).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

it('shows every kind of change so that it can be seen', async () => {
  const page = await openTask('kinds', {
    move: { 'old.txt': 'new.txt' },
    write: {
      'src/app/limits.ts': RAISED,
      'logo.png': picture('agent/logo.png'),
      'endings.txt': 'same\r\n',
      'latin.txt': Buffer.from('cafè\n', 'latin1'),
      'yarn.lock': lines(3000, (at) => `package ${at}`),
    },
  });
  await changedLines(page).toEqual([
    'same',
    'sameCR',
    'café 0xE9',
    'cafè 0xE8',
    expect.stringContaining("read('<b>50</b>')"),
    expect.stringContaining('readTwice'),
  ]);
  await textOf(page.locator('.diff-total')).toContain('6 files +3,003 −3');
  await textOf(page.locator('.added mark').last()).toBe('readTwice');
  await textOf(page.locator('.added .is-keyword').first()).toBe('export');
  await textOf(page.locator('.images')).toMatch(/Before · 96 × 96[^]*After · 96 × 96/);
  await expectAccessible(page, 'diff');

  await button(page, 'Side by side').click();
  await textOf(page.locator('.diff-pair', { hasText: 'readTwice' }).locator('.deleted mark')).toBe('read');
  await expectAccessible(page, 'side-by-side');
  await button(page, 'Show more lines').first().click();
  await page.locator('.diff-pair', { hasText: 'limit27 ' }).locator('[data-number="27"]').last().waitFor();
  await button(page, 'Show 26 unchanged lines').waitFor();

  await page.getByLabel('Viewed src/app/limits.ts').check();
  await page.reload();
  await page.getByText('1 viewed').waitFor();
  await page
    .getByRole('navigation', { name: 'Files' })
    .getByRole('button', { name: 'limits.ts Viewed' })
    .waitFor();
  expect(await page.getByText('readTwice').count()).toBe(0);

  await button(page.locator('.diff'), 'yarn.lock').click();
  await button(page, 'Load the diff').click();
  await page.getByText('package 1', { exact: true }).waitFor();
  expect(await page.locator('.diff-line').count()).toBeLessThan(400);

  await tab(page, 'Overview');
  await textOf(page.getByRole('region', { name: 'Attempt 1' })).toContain('6 files +3,003 −3');
  await textOf(page.getByRole('region', { name: 'Summary' })).toMatch(/__init__\.py\n+and the rest/);
  await page.getByRole('button', { name: /alone/ }).click();
  await textOf(page.locator('.check-output')).toBe('counted');
  await expectAccessible(page, 'task');
});

it('gathers comments on lines into one review, and then shows what changed since', async () => {
  const page = await openTask('lines', { write: { 'src/app/limits.ts': RAISED, 'notes.txt': 'first\n' } });
  await button(page, 'Comment on added line 50 of src/app/limits.ts').click();
  await page.keyboard.type('Why twice?\nSee __init__.py');
  await button(page, 'Comment on deleted line 50 of src/app/limits.ts').click();
  await page.keyboard.type('This was fine');
  await page.reload();
  await expect
    .poll(() => page.getByLabel('Your comment on line 50').inputValue())
    .toBe('Why twice?\nSee __init__.py');
  await expectAccessible(page, 'line-comments');
  await button(page, 'Reject').click();
  await page.getByText('With 2 comments on lines').waitFor();
  await expectAccessible(page, 'reject');
  await button(page, 'Send back').click();

  await notices(page).toContain('This is the commit that you rejected');
  expect(site.promptOf('lines')).toMatch(
    /On src\/app\/limits\.ts:50\n[^]*limit50 = readTwice[^]*Why twice\?/,
  );
  expect(site.promptOf('lines')).toMatch(/limits\.ts:50 \(as it was before the change\)[^]*This was fine/);
  expect(await page.locator('.line-comment').count()).toBe(0);

  site.script('lines', { write: { 'notes.txt': 'second\n' } });
  await decide(page, 'Reject', 'Send back', 'Once more');
  await page.getByText('Attempt 3 handed in').waitFor();
  await changedLines(page).toContain('second');
  await button(page, 'Since my last review').click();
  await changedLines(page).toEqual(['first', 'second']);
  await tab(page, 'Overview');
  await textOf(page.locator('.comment').first()).toMatch(/^Operator[^]*Why twice\?\nSee __init__\.py/);

  const { apiKey } = await site.api('POST', 'ext/users', { name: 'Viewer', role: 'viewer' });
  const other = await site.open(`${page.url().split('#')[1].replace('overview', 'changes')}`, {
    key: apiKey,
  });
  await changedLines(other).toContain('second');
  expect(await other.getByRole('button', { name: /Approve|Reject|Comment on|Since my/ }).count()).toBe(0);
});

it('says before approval how far behind the branch is, and words a conflict for the reviewer', async () => {
  const page = await openTask('conflict', { write: { 'shared.txt': 'ours\n' } }, 'overview');
  await textOf(page.locator('.standing')).toContain('up to date with main');
  site.forge.commit({ 'shared.txt': 'theirs\n' });
  await page.reload();
  await textOf(page.locator('.standing')).toContain('1 commit behind main, and conflicts in shared.txt');

  site.script('conflict', { waits: true });
  await decide(page, 'Approve', 'Approve and merge');
  await notices(page).toMatch(/The merge met a conflict\s+task\/\S+ conflicts with main in shared\.txt/);
  expect(await page.locator('main').innerText()).not.toMatch(/git merge|Verification attempt/);
  await decide(page, 'Cancel', 'Cancel task');
});

it('shows the checks that failed on the merged result', async () => {
  const page = await openTask('together', { write: { one: '1\n' } }, 'overview');
  await stateOf(page).toBe('Needs review');
  site.forge.commit({ other: '2\n' });
  site.script('together', { waits: true });
  await decide(page, 'Approve', 'Approve and merge');
  await textOf(page.getByRole('region', { name: 'On the merged result' })).toMatch(
    /Failed\s+alone[^]*Exit 1[^]*counted/,
  );
  await notices(page).toContain('Checks failed on the merged result');
  await expectAccessible(page, 'merged-result');
  await decide(page, 'Cancel', 'Cancel task');
});

it("puts the agent's question to the reviewer, and shows the work of a blocked or cancelled attempt", async () => {
  const page = await openTask('question', { write: { 'half.txt': 'half\n' }, asks: 'Which half?' });
  await notices(page).toMatch(/The agent asks\s+Which half\?/);
  await changedLines(page).toEqual(['half']);

  site.script('question', { write: { 'half.txt': 'other half\n' }, waits: true });
  await decide(page, 'Answer', 'Send answer', 'The other one');
  await expect.poll(() => site.promptOf('question')).toContain('The other one');
  await stateOf(page).toBe('Running');
  await changedLines(page).toEqual(['half']);
  await decide(page, 'Cancel', 'Cancel task');
  await changedLines(page).toEqual(['other half']);
  await tab(page, 'Overview');
  expect(await page.locator('main').innerText()).not.toContain('executor_blocked');
});

it('lets a member answer under the conversation, raise a spent budget, and merge', async () => {
  site.script('costly', { write: { 'costly.txt': 'dear\n' }, asks: 'Go on?', costUsd: 2 });
  const { id, publicId } = await site.add('costly');
  const { apiKey } = await site.api('POST', 'ext/users', { name: 'Member', role: 'member' });
  const page = await site.open(`/tasks/${publicId}/transcript`, { key: apiKey });
  const box = page.getByRole('region', { name: 'Answer the agent' });
  const answer = async (text: string) => {
    await box.getByLabel('Your answer').fill(text);
    await button(box, 'Send answer').click();
  };
  await answer('  ');
  await textOf(box).toContain('Write something for the agent first.');
  await answer('x'.repeat(10_001));
  await textOf(box.getByRole('alert')).toMatch(/^A comment .*10,?000/);
  await site.api('POST', `ext/tasks/${id}:edit`, { fields: { budgetUsd: 1 } });
  await answer('Yes, go on');
  await notices(page).toMatch(
    /The task’s budget is spent\s+The task has spent \$2\.00 of its budget of \$1\.00/,
  );
  await expectAccessible(page, 'spent');

  site.script('costly', {});
  await button(page, 'Edit or submit').click();
  await page.getByRole('menuitem', { name: 'Edit' }).click();
  await page.getByLabel('Budget in dollars').fill('5');
  await button(page, 'Save').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await decide(page, 'Retry', 'Retry');
  await decide(page, 'Approve', 'Approve and merge');
  await stateOf(page).toBe('Done');
  expect(site.promptOf('costly')).toContain('Yes, go on');
  expect(site.forge.git('show', 'main:costly.txt')).toBe('dear');

  await page.getByRole('link', { name: 'Schedules' }).click();
  await button(page, 'New schedule').waitFor();
  await page.getByRole('link', { name: 'People' }).click();
  await page.locator('.roster-row', { hasText: 'Member' }).waitFor();
  expect(await page.locator('main').getByRole('button').count()).toBe(0);
});

it('follows a conversation of 5,000 entries, and draws only those in view', async () => {
  site.script('talkative', { waits: true });
  const { publicId } = await site.add('talkative');
  await expect.poll(() => site.promptOf('talkative')).not.toBe('');
  const [run] = (await site.api('GET', `ext/console/tasks/${publicId}`)).runs;
  const say = (from: number, length: number) => {
    const entries = Array.from({ length }, (_, at) => ({ kind: 'assistant', text: `Step ${from + at}.` }));
    return site.api('POST', `ext/runs/${run.id}/conversation`, { entries }, site.keyOf('runner'));
  };
  for (let from = 1; from < 5000; from += 1000) await say(from, 1000);
  const page = await site.open(`/tasks/${publicId}`);
  const step = (number: number) => page.getByText(`Step ${number}.`, { exact: true });
  await step(5000).waitFor();
  await say(5001, 100);
  await step(5100).waitFor();
  expect(await page.locator('.entry').count()).toBeLessThan(200);

  await page.mouse.wheel(0, -1_000_000);
  await step(1).waitFor();
  await say(5101, 100);
  await page.getByText('5,200 steps').waitFor();
  expect(await step(1).count()).toBe(1);
  await page.getByLabel('Search the transcript').fill('step 2500.');
  await step(2500).waitFor();
  await decide(page, 'Cancel', 'Cancel task');
});
