import { expect, it } from 'vitest';
import { readRunnerFile } from '../../src/modules/config/read-runner-file.js';

const read = (text: string, encoding: BufferEncoding = 'utf8') =>
  readRunnerFile(async () => Buffer.from(text, encoding));

it('refuses a command that is not UTF-8, and lets a comment pass', async () => {
  await expect(read('version: 1\nsetup: echo café\n', 'latin1')).rejects.toThrow('line 2 is not UTF-8');
  await expect(read('\ufeffversion: 1\n', 'utf16le')).rejects.toThrow('line 1 is not UTF-8');
  expect(await read('# café\nversion: 1\nsetup: make\n', 'latin1')).toMatchObject({ setup: 'make' });
});

it.each([
  ['version: "1"', '$.version must be 1. Write 1 without quotes.'],
  ['version: 1\ncommit: { squash: "true" }', 'Write true without quotes.'],
  ['version: 1\nchecks: [{ name: 2024, run: make }]', 'Put the value in quotes.'],
  ['version: "2"', /must be 1\.$/],
])('says when quotes are the cause in %j', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

it.each([
  ['setup:~make\nchecks: []', 2],
  ['setup: ~make', 2],
  ['setup: make~', 2],
  ['setup: make~# all', 2],
  ['setup~: make', 2],
  ['checks:\n~~- name: a\n~~~~run: b', 3],
  ['checks:\n  -~name: a\n    run: b', 3],
  ['neighbours:\n  -~sdk', 3],
  ['~\nsetup: make', 2],
  ['setup: "make"~', 2],
  ['setup: |\n~~make', 3],
])('names the no-break space in %j', async (text, line) => {
  await expect(read(`version: 1\n${text.replaceAll('~', '\u00a0')}\n`)).rejects.toThrow(
    `a no-break space (U+00A0) in line ${line}.`,
  );
});

it.each([
  ['```yaml\nversion: 1\n```\n', 'a Markdown fence'],
  ['// Ours\n{ "version": 1 }\n', 'a // comment'],
])('names the line of another format in %j', async (text, cause) => {
  await expect(read(text)).rejects.toThrow(cause);
});

it('refuses a no-break space between the words of a command, and keeps one in text', async () => {
  await expect(read('version: 1\nsetup: npm\u00a0ci\n')).rejects.toThrow('$.setup has a no-break space');
  const file = await read('# a\u00a0b\nversion: 1\nsetup: echo "1\u00a0km"\ncommit:\n  message: a\u00a0b\n');
  expect(file).toMatchObject({ setup: 'echo "1\u00a0km"', commit: { message: 'a\u00a0b' } });
});
