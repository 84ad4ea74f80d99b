import { expect, it, onTestFinished } from 'vitest';
import { GitError } from '../../src/modules/git/git-error.js';
import { Git } from '../../src/modules/git/git.js';
import { testCore } from '../support/core.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

function open() {
  const folder = scratch();
  const { settings, secrets } = testCore(folder);
  const git = new Git(settings, secrets);
  onTestFinished(() => git.onApplicationShutdown());
  return { git, gitDir: createForge(folder).path };
}

it('tells a full disk from any other failure', async () => {
  const { git, gitDir } = open();
  await expect(git.run(['archive', '--output=/dev/full', 'main'], { gitDir })).rejects.toMatchObject({
    code: 'disk_full',
  });
  await expect(git.run(['archive', 'missing'], { gitDir })).rejects.toMatchObject({
    code: 'git_failed',
    message: expect.stringMatching(/^git archive failed: .*missing/),
  });
});

it('fails as git_timeout when the deadline passes', async () => {
  const { git, gitDir } = open();
  const config = [['alias.wait', '!sleep 600']] as const;
  await expect(git.run(['wait'], { gitDir, config, timeoutSeconds: 0.1 })).rejects.toMatchObject({
    code: 'git_timeout',
    message: 'git wait did not finish within 0.1 s.',
  });
});

it.each([
  ['git-lfs filter-process: 1: git-lfs: not found', /git-lfs is not installed/],
  ["git: 'lfs' is not a git command. See 'git --help'.", /git-lfs is not installed/],
  ['Error downloading object: art/a b.png (4d7a214): Smudge error: [404]', /LFS content of art\/a b\.png/],
])('reads %j as lfs_unavailable', (stderr, message) => {
  expect(GitError.from('checkout', 128, stderr)).toMatchObject({
    code: 'lfs_unavailable',
    message: expect.stringMatching(message),
  });
});
