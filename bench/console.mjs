// Times the console in Chromium on a small and a large server, in turn. Usage: node bench/console.mjs [rounds]
/* global document, location, requestAnimationFrame, scrollBy */
import { mkdtempSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import which from 'which';
import { createRepository, fill, SIZES } from './console-data.mjs';
import { ControlPlane } from './lib/control-plane.mjs';
import { Daemon } from './lib/daemon.mjs';
import { median, number, table, times } from './lib/figures.mjs';
import { progress, removeTree } from './lib/shell.mjs';

async function prepare(browser, folder, size) {
  progress(`Adding ${number(size.tasks)} tasks`);
  const repository = join(folder, 'service');
  const commit = await createRepository(repository, size.lines);
  const plane = new ControlPlane(await Daemon.start(['serve', '--repo', repository], folder));
  const task = await fill(plane, size, commit);
  const { ticket } = await plane.call('operator', 'POST', '/api/ext/console/links', '{}');
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  await page.goto(`${plane.daemon.url}/#/sign-in/${ticket}/tasks/${task.publicId}/changes`);
  await page.locator('.diff-line').first().waitFor();
  await page.close();
  return { plane, task, context, results: new Map() };
}

/** Runs in the page: goes to `hash`, and answers the time until a frame shows `selector`. */
async function timeUntil([hash, selector]) {
  const began = hash ? performance.now() : 0;
  if (hash) location.hash = hash;
  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}

/** Runs in the page: the mean time of a frame while scrolling by 100 pixels in each. */
async function frameTime() {
  const began = performance.now();
  for (let frame = 0; frame < 30; frame++)
    await new Promise((done) => requestAnimationFrame(() => done(scrollBy(0, 100))));
  return (performance.now() - began) / 30;
}

/** Each round has a new page, so nothing that the console has read is cached. */
async function measure({ plane, task, context, results }) {
  const note = (name, ms) => results.set(name, [...(results.get(name) ?? []), ms]);
  const page = await context.newPage();
  const show = (hash, selector) => page.evaluate(timeUntil, [hash, selector]);
  const tab = (name) => `/tasks/${task.publicId}/${name}`;

  await page.goto(plane.daemon.url, { waitUntil: 'commit' });
  note('Load the task list', await show(null, '.task-row'));
  note('Open a task', await show(tab('overview'), '.columns'));
  note('Open the actions', await show(tab('activity'), '.action'));
  note('Open the transcript', await show(tab('transcript'), '.entry'));
  note('Open the diff', await show(tab('changes'), '.diff-line'));
  note('One frame of scrolling the diff', await page.evaluate(frameTime));
  note('Open the runners and plots', await show('/runners', '.bar'));
  await page.close();
}

const folder = mkdtempSync(join(tmpdir(), 'cpa-bench-'));
const browser = await chromium.launch({ executablePath: which.sync('chromium') });
const sites = [];
try {
  for (const size of SIZES) sites.push(await prepare(browser, join(folder, `${size.tasks}`), size));
  for (let round = 0; round < Number(process.argv[2] ?? 7); round++)
    for (const site of sites) await measure(site);
  const rows = [...sites[0].results.keys()].map((name) => {
    const [small, large] = sites.map(({ results }) => median(results.get(name)));
    return [name, number(small), number(large), times(large / small)];
  });
  console.log(table(['Median, ms', 'Small', 'Large', 'Ratio'], rows));
  console.log(`\nChromium ${browser.version()}, load average ${number(loadavg()[0], 1)}`);
} finally {
  await browser.close();
  await Promise.all(sites.map(({ plane }) => plane.stop()));
  await removeTree(folder);
}
