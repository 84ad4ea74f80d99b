import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readSettings } from '../../src/modules/config/settings.js';
import { gitEnvironment } from '../../src/modules/git/git-environment.js';
import { ForgeToken } from '../../src/modules/mirror/forge-token.js';
import { gitCredentials } from '../../src/modules/mirror/git-credentials.js';
import { RemoteAddress } from '../../src/modules/mirror/remote-address.js';
import { scratch } from '../support/scratch.js';

function tokenFor(variables: Record<string, string>, ...repositories: string[]) {
  const token = new ForgeToken(readSettings({ FORGE_TOKEN: 'token', ...variables }));
  for (const repository of repositories) token.addRepository(new RemoteAddress(repository));
  return token;
}

/** The login that git would use for the address. It asks no forge. */
async function loginAt(url: string, token: ForgeToken) {
  const address = new RemoteAddress(url);
  const { config, env } = await gitCredentials(address, token);
  try {
    const options = {
      env: { ...gitEnvironment({ PATH: process.env.PATH }, false, config), ...env },
      input: `url=${address.url}\n`,
    };
    const answer = execFileSync('git', ['credential', 'fill'], {
      ...options,
      cwd: '/',
      stdio: 'pipe',
    }).toString();
    return /username=(.*)\npassword=(.*)/.exec(answer)!.slice(1).join(':');
  } catch {
    return null;
  }
}

it.each([
  ['https://forge.invalid/b.git', 'x-access-token:token'],
  ['https://bot@forge.invalid/b.git', 'bot:token'],
  ['https://bot:own@forge.invalid/b.git', 'bot:own'],
  ['http://forge.invalid/a.git', null],
  ['https://forge.invalid:444/a.git', null],
  ['https://forge.invalid.test/a.git', null],
  ['https://sub.forge.invalid/a.git', null],
])('logs in at %s as %s', async (url, login) => {
  expect(await loginAt(url, tokenFor({}, 'git@Forge.invalid:a.git'))).toBe(login);
});

it('goes nowhere while the repositories lie on several hosts and none is named', async () => {
  const urls = ['https://one.invalid/a.git', 'https://two.invalid/b.git'];
  expect(await loginAt(urls[0], tokenFor({}, ...urls))).toBeNull();
  expect(await tokenFor({}, ...urls).whyWithheldFrom(new RemoteAddress(urls[0]))).toContain('FORGE_HOST');
  expect(tokenFor({ FORGE_HOST: 'two.invalid' }, ...urls).origins).toEqual(['https://two.invalid']);
});

it('reads the file for each use, and falls back on the variable when it holds no token', async () => {
  const file = join(scratch(), 'token');
  const token = tokenFor({ FORGE_TOKEN_FILE: file });
  expect(await token.current()).toBe('token');
  for (const [content, expected] of [
    ['first\r\n', 'first'],
    ['second', 'second'],
    ['two\nlines', 'token'],
    ['x'.repeat(8193), 'token'],
  ]) {
    writeFileSync(file, content);
    expect(await token.current()).toBe(expected);
  }
});
