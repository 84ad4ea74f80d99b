import { join } from 'node:path';
import axe from 'axe-core';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { expect } from 'vitest';
import which from 'which';

/** The Chromium on PATH. */
export const launchBrowser = () => chromium.launch({ executablePath: which.sync('chromium') });

/** A page with storage of its own. `faults` collects its script errors and what the content policy refused. */
export async function openPage(browser: Browser, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    const isAnswer = message.text().startsWith('Failed to load resource');
    if (message.type() === 'error' && !isAnswer) faults.push(message.text());
  });
  return { page, faults };
}

const FAULTS = `axe.run({ resultTypes: ['violations'] }).then(({ violations }) => violations
  .filter(({ impact }) => impact === 'serious' || impact === 'critical')
  .map(({ id, nodes: [node] }) => [id, node.html, node.failureSummary].join(' ')))`;

/**
 * Light and wide, then dark at 320 px: axe finds nothing serious, and nothing is wider than the window. With
 * TEST_SCREENSHOTS set to a folder, each look is also saved there.
 */
export async function expectAccessible(page: Page, name: string) {
  const size = page.viewportSize()!;
  const folder = process.env.TEST_SCREENSHOTS;
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ['light', 1280],
    ['dark', 320],
  ] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.setViewportSize({ width, height: 1000 });
    // A dialog that is still fading in has too little contrast, so a fault counts when it stays.
    let faults = await page.evaluate<string[]>(FAULTS);
    for (let looks = 0; looks < 3 && faults.length > 0; looks++)
      faults = await page.evaluate<string[]>(FAULTS);
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    expect.soft(faults, `${name}, ${colorScheme}`).toEqual([]);
    expect.soft(await page.evaluate('document.documentElement.scrollWidth'), name).toBeLessThanOrEqual(width);
  }
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(size);
}
