import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../../support/browser.js';
import { startDaemon } from '../../support/cpa.js';
import { startProxy } from '../../support/proxy.js';
import { createForge } from '../../support/repositories.js';
import { makeFolder, removeFolder } from '../../support/scratch.js';

const AGENT = fileURLToPath(new URL('reviewed-agent.mjs', import.meta.url));

export const textOf = (locator: Locator) => expect.poll(() => locator.innerText());
export const stateOf = (page: Page) => textOf(page.getByRole('status', { name: 'State' }));
export const button = (page: Page | Locator, name: string | RegExp) =>
  page.getByRole('button', { name, exact: true });

/** A notice or a live conversation can move the tabs between a press and its release, and the click is then lost. */
export async function tab(page: Page, name: string) {
  const wanted = page.getByRole('tab', { name });
  await expect.poll(() => wanted.click().then(() => wanted.getAttribute('aria-selected'))).toBe('true');
}

/** One daemon and one browser for a file's tests. The console is reached through a proxy, on a sub-path. */
export async function startSite(
  command: 'up' | 'serve',
  files?: Record<string, any>,
  agentEnv?: (home: string) => object,
) {
  const folder = makeFolder();
  const scripts = join(folder, 'scripts');
  mkdirSync(scripts);
  const forge = createForge(folder, 'service', files);
  const proxy = await startProxy();
  const url = `http://127.0.0.1:${proxy.port}/cpa/`;
  const publicUrl = `http://localhost:${proxy.port}/cpa`;
  const runnerEnv = {
    CONTROL_PLANE_AGENT_PLUGINS: AGENT,
    CONTROL_PLANE_AGENT_ADAPTER: 'reviewed',
    TEST_SCRIPTS: scripts,
    ...agentEnv?.(join(folder, 'home')),
  };
  const endings: (() => Promise<void>)[] = [];
  const start = async () => {
    const env = { ...(command === 'up' && runnerEnv), CONTROL_PLANE_PUBLIC_URL: publicUrl };
    const started = await startDaemon(folder, [command, '--repo', forge.path], env, (end) =>
      endings.push(end),
    );
    proxy.target = started.url;
    return started;
  };
  const [browser, first] = await Promise.all([launchBrowser(), start()]);
  let daemon = first;
  const keyOf = (name: string) => readFileSync(join(folder, `data/server/${name}.key`), 'utf8').trim();

  async function api(method: string, path: string, body?: object, key = keyOf('operator')): Promise<any> {
    const headers = { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await fetch(`${proxy.target}/api/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    expect(response.ok, await response.clone().text()).toBe(true);
    return response.json();
  }

  return {
    folder,
    forge,
    proxy,
    url,
    publicUrl,
    runnerEnv,
    api,
    keyOf,
    stop: () => daemon.stop(),
    restart: async () => void (daemon = await start()),
    add: (title: string, fields = {}) =>
      api('POST', 'v1/tasks', { title, typeKey: 'coding-task', ...fields }),
    /** What the agent does in its next attempt at the task of this title. */
    script(title: string, { write = {}, ...rest }: Record<string, any>) {
      const encoded = Object.entries<any>(write).map(([path, text]) => [
        path,
        Buffer.from(text).toString('base64'),
      ]);
      writeFileSync(
        join(scripts, `${title}.json`),
        JSON.stringify({ write: Object.fromEntries(encoded), ...rest }),
      );
    },
    promptOf(title: string) {
      const path = join(scripts, `${title}.prompt`);
      return existsSync(path) ? readFileSync(path, 'utf8') : '';
    },
    /** A signed-in page, which must have had no script error when the test ends. */
    async open(address: string, { key, ...options }: BrowserContextOptions & { key?: string } = {}) {
      const { page, faults } = await openPage(browser, options);
      onTestFinished(async ({ task }) => {
        proxy.fault = null;
        if (task.result?.errors)
          console.log('The page said:', (await page.locator('body').innerText()).replace(/\s+/g, ' '));
        await page.context().close();
        expect(faults).toEqual([]);
      });
      const { ticket } = await api('POST', 'ext/console/links', {}, key);
      await page.goto(`${url}#/sign-in/${ticket}${address}`);
      await page.getByRole('navigation', { name: 'Pages' }).waitFor();
      return page;
    },
    async close() {
      proxy.close();
      await Promise.all([browser.close(), ...endings.map((end) => end())]);
      await removeFolder(folder);
    },
  };
}

export type Site = Awaited<ReturnType<typeof startSite>>;
