import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { Git } from '../../src/modules/git/git.js';
import { testCore } from '../support/core.js';
import { scratch } from '../support/scratch.js';

function open(env = {}) {
  const { settings, secrets } = testCore(scratch(), env);
  const git = new Git(settings, secrets);
  git.keepShellsWarm();
  onTestFinished(() => git.onApplicationShutdown());
  return git;
}

it('gives git any text as it is, in arguments and in variables', async () => {
  const git = open();
  const unit = fc.constantFrom(...'\'"\\$`;&|(){}<>*?~#!= \t\n\r-aé😀', '$(exit 9)', "''");
  const property = fc.asyncProperty(fc.string({ unit }), fc.boolean(), async (text, tethered) => {
    const args = ['-c', `in.argument=${text}`, 'config', '-z', '--get-regexp', '^in\\.'];
    const output = await git.bytes(args, { config: [['in.variable', text]], tethered });
    expect(output.toString()).toBe(`in.variable\n${text}\0in.argument\n${text}\0`);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

it.each([false, true])('passes its input on, with tethered %s', async (tethered) => {
  const id = await open().run(['hash-object', '--stdin'], { input: 'hello\n', tethered });
  expect(id).toBe('ce013625030ba8dba906f756967f9e9ca394464a');
});

it('is not put off by variables that a shell cannot hold', async () => {
  const git = open({ 'odd.name': '1', 'BASH_FUNC_x%%': '() { :; }', UID: '7', OPTIND: 'many' });
  expect(await git.run(['version'], { network: true })).toMatch(/^git version/);
});

it('names the cause when git cannot start', async () => {
  await expect(open({ PATH: scratch() }).run(['version'])).rejects.toMatchObject({ code: 'git_missing' });
  await expect(open().run(['version'], { cwd: join(scratch(), 'gone') })).rejects.toThrow(
    /started in .*gone/,
  );
  await expect(open().run(['version', 'a\0b'])).rejects.toThrow(/NUL/);
});
