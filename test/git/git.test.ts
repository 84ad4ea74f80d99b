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

it('gives git any bytes as input, and passes on any that it prints', async () => {
  const git = open();
  const gitDir = scratch();
  await git.run(['init', '--bare', gitDir]);
  const bytes = fc.tuple(fc.uint8Array({ maxLength: 300, size: 'max' }), fc.constantFrom(1, 1, 100, 3000));
  const property = fc.asyncProperty(bytes, fc.boolean(), async ([unit, times], tethered) => {
    const input = Buffer.concat(Array(times).fill(unit));
    const id = await git.run(['hash-object', '-w', '--stdin'], { gitDir, input, tethered });
    expect((await git.bytes(['cat-file', 'blob', id], { gitDir, tethered })).equals(input)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

it('lets no command inherit from the one before, even one that failed or was ended', async () => {
  const git = open();
  const alias = (line) => ['-c', `alias.x=!${line}`, 'x'];
  const isClean = async () =>
    expect(await git.attempt(alias('echo "$LEFT$PWD"; cat'))).toEqual({
      exitCode: 0,
      stdout: Buffer.from('/\n'),
      stderr: '',
    });
  const noisy = { cwd: scratch(), env: { LEFT: 'over' }, input: 'never read' };
  expect(await git.attempt(alias('echo out; echo err >&2; exit 3'), noisy)).toEqual({
    exitCode: 3,
    stdout: Buffer.from('out\n'),
    stderr: 'err\n',
  });
  await isClean();
  await expect(git.run(alias('sleep 60'), { timeoutSeconds: 0.05 })).rejects.toMatchObject({
    code: 'git_timeout',
  });
  await isClean();
  for await (const chunk of git.stream(alias('yes'))) if (chunk.length > 0) break;
  await isClean();
});

it("keeps what a credential helper's child prints later from the next command", async () => {
  const git = open();
  const cwd = scratch();
  const wait = (file) => `until [ -e ${file} ] || [ ! -d ${cwd} ]; do sleep 0.01; done`;
  const helper = `!f() { (${wait('go')}; trap '' PIPE; echo late >&2; touch said) >/dev/null & }; f`;
  await git.run(['-c', `credential.helper=${helper}`, 'credential', 'reject'], {
    cwd,
    network: true,
    input: 'url=https://forge.invalid\n',
  });
  const next = await git.attempt(['-c', `alias.x=!touch go; ${wait('said')}`, 'x'], { cwd });
  expect(next).toMatchObject({ exitCode: 0, stderr: '' });
});
