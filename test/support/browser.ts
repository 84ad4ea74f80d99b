import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core';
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
