import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { githubToken } from '../../support/fake-secrets.js';
import { git } from '../../support/repositories.js';

const site = sharedSite((site) => {
  git(site.forge.checkout, 'lfs', 'install', '--local');
  site.forge.commit({
    '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n',
    'model.bin': 'real content\n',
  });
});

/** What the LFS store of `repository` holds for `content`, or null. */
function stored(content: string, repository = site.forge.path) {
  const id = createHash('sha256').update(content).digest('hex');
  const path = join(repository, 'lfs', 'objects', id.slice(0, 2), id.slice(2, 4), id);
  return existsSync(path) ? readFileSync(path, 'utf8') : null;
}

test('the copy has real content, and the push uploads new objects', async () => {
  const task = site.task();
  const attempt = await task.attempt(
    'cp model.bin seen.txt; echo committed > own.bin; commit own; echo loose > new.bin',
  );
  task.expectHandedIn(attempt, ['A new.bin', 'A own.bin', 'A seen.txt']);
  expect(task.published('seen.txt')).toBe('real content');
  expect(task.published('new.bin')).toMatch(/^version .*git-lfs/);
  expect([stored('committed\n'), stored('loose\n')]).toEqual(['committed\n', 'loose\n']);
});

test('a recycled copy has the real content of a base that has moved', async () => {
  await site.task().attempt('echo overwritten > model.bin');
  site.forge.commit({ 'model.bin': 'newer content\n' });
  const task = site.task();
  task.expectHandedIn(await task.attempt('cp model.bin seen.txt'), ['A seen.txt']);
  expect(task.published('seen.txt')).toBe('newer content');
});

test("the agent's .lfsconfig does not redirect the upload", async () => {
  const decoy = join(site.folder, 'decoy.git');
  git(site.folder, 'init', '-q', '--bare', decoy);
  const task = site.task();
  const attempt = await task.attempt(
    `git config -f .lfsconfig lfs.url file://${decoy}; echo redirected > new.bin`,
  );
  task.expectHandedIn(attempt, ['A .lfsconfig', 'A new.bin']);
  expect([stored('redirected\n'), stored('redirected\n', decoy)]).toEqual(['redirected\n', null]);
});

test('a pointer with no content is refused, and the next attempt runs the agent', async () => {
  const task = site.task();
  const pointer = `version https://git-lfs.github.com/spec/v1\\noid sha256:${'1'.repeat(64)}\\nsize 5\\n`;
  const { run } = await task.attempt(`printf '${pointer}' > ghost.bin`);
  expect([run.output.code, task.tip]).toEqual(['push_refused', null]);
  await task.attempt('true');
  expect(task.prompt).toContain('Do the work');
});

test('a secret behind an LFS pointer is held', async () => {
  const secret = githubToken('lfs');
  const task = site.task();
  task.expectHeld(await task.attempt(`echo ${secret} > keys.bin`), 'secret_detected', 'keys.bin');
  expect(stored(`${secret}\n`)).toBeNull();
});
