import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { cleanEnvironment } from '../support/core.js';
import { scratch } from '../support/scratch.js';

const HELPER = resolve(import.meta.dirname, '../../deploy/image/git-credential-forge');

function forge(token: string) {
  const folder = scratch();
  const file = join(folder, 'forge-token');
  writeFileSync(file, token);
  const env = cleanEnvironment(folder, {
    FORGE_HOST: 'forge.example',
    FORGE_TOKEN_FILE: file,
    GIT_TERMINAL_PROMPT: '0',
  });
  const ask = async (url: string) => {
    const args = ['-c', 'credential.helper=', '-c', `credential.helper=${HELPER}`, 'credential', 'fill'];
    return (await execa('git', args, { env, extendEnv: false, input: `url=${url}\n`, reject: false })).stdout;
  };
  return { file, ask };
}

it("gives git the forge's token as it is at that moment", async () => {
  const { file, ask } = forge('first\r\n');
  expect(await ask('https://forge.example/a.git')).toMatch(/username=x-access-token\npassword=first$/);
  writeFileSync(file, 'second');
  expect(await ask('https://forge.example/a.git')).toMatch(/password=second$/);
});

it.each(['http://forge.example/a', 'https://forge.example.test/a', 'https://forge.example:444/a'])(
  'keeps the token from %s',
  async (url) => expect(await forge('first').ask(url)).toBe(''),
);

it('passes over a file that is too large to be a token', async () => {
  expect(await forge('x'.repeat(8193)).ask('https://forge.example/a')).toBe('');
});
