import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { cpa, startDaemon } from '../../support/cpa.js';
import { git, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { toolsFolder } from '../../support/tools.js';
import { AGENT_CLIS } from '../../support/agent-clis.js';
import { startGitea } from '../../support/gitea.js';
import { COMMITTER, EMAIL, openPgpKey } from './keys.js';

const COMMITLINT = join(toolsFolder('commitlint'), 'node_modules/.bin/commitlint');

const filesWith = (cryptKey: string) => ({
  '.gitattributes': 'vault/** filter=git-crypt diff=git-crypt\n',
  '.gitignore': 'version.txt\n',
  '.commitlintrc.json': JSON.stringify({
    rules: { 'type-empty': [2, 'never'], 'type-enum': [2, 'always', ['feat', 'chore']] },
  }),
  '.githooks/commit-msg': `#!/bin/sh\nexec '${process.execPath}' '${COMMITLINT}' < "$1"\n`,
  '.agents/runner.yaml': `version: 1
setup: git-crypt unlock '${cryptKey}' && git config core.hooksPath .githooks && git describe --tags > version.txt
checks:
  - { name: unlocked, run: grep -q 'plans in clear' vault/plans.txt && grep -q ^v1.2.0 version.txt }
commit:
  message: 'chore: {title} ({id})'
`,
  'vault/plans.txt': 'The plans in clear\n',
});

test('Claude Code takes a task through rejection, approval and merge under all of a forge’s rules', async () => {
  const folder = scratch();
  const [gitea, model] = await Promise.all([startGitea(), startScriptedModel()]);
  onTestFinished(() => (model.stop(), gitea.stop()));

  const { checkout, commit, url, apiPath, tip } = await gitea.createRepository('service');
  const cryptKey = join(folder, 'crypt', 'repository');
  mkdirSync(join(folder, 'crypt'));
  git(checkout, 'crypt', 'init');
  git(checkout, 'crypt', 'export-key', cryptKey);
  writeFiles(checkout, filesWith(cryptKey));
  chmodSync(join(checkout, '.githooks/commit-msg'), 0o755);
  const base = commit({});
  git(checkout, 'tag', '-a', '-m', 'Release', 'v1.2.0');
  git(checkout, 'push', '-q', 'origin', 'v1.2.0');

  const key = openPgpKey(join(folder, 'g'));
  await gitea.api('/user/gpg_keys', { armored_public_key: key.publicKey });
  for (const rule_name of ['main', 'task/*'])
    await gitea.api(`${apiPath}/branch_protections`, {
      rule_name,
      enable_push: true,
      require_signed_commits: true,
    });
  git(checkout, 'commit', '-q', '--allow-empty', '-m', 'Unsigned');
  expect(() => git(checkout, 'push', 'origin', 'HEAD:refs/heads/task/other')).toThrow(/unverified commit/);
  git(checkout, 'reset', '-q', '--hard', base);

  const daemon = await startDaemon(folder, ['up', '--repo', url], {
    ...AGENT_CLIS['claude-code'](model.url, join(folder, 'home')),
    CONTROL_PLANE_AGENT_ADAPTER: 'claude-code',
    CONTROL_PLANE_AGENT_SANDBOX: 'required',
    CONTROL_PLANE_AGENT_SANDBOX_READABLE: `${cryptKey},${toolsFolder('commitlint')}`,
    CONTROL_PLANE_AGENT_COMMITTER: COMMITTER,
    CONTROL_PLANE_AGENT_SIGNING_KEY: EMAIL,
    GNUPGHOME: key.home,
    FORGE_TOKEN: gitea.token,
  });
  onTestFailed(() => console.error(daemon.log().slice(-4000)));
  const task = async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await cpa(folder, ['task', ...args]);
    expect(exitCode, String(stderr)).toBe(0);
    return String(stdout);
  };
  /** Waits until the model has said its last word, and the runner has let go of the task. */
  const ends = async (lastWord: string, state: string) => {
    await expect.poll(() => task('show', 'T-1'), { interval: 500, timeout: 180_000 }).toContain(lastWord);
    await expect.poll(() => task('list'), { interval: 500 }).toMatch(new RegExp(`T-1 +${state}`));
  };

  model.script(
    { write: 'greeting.txt', content: 'hello\n' },
    { shell: 'git add -A; git commit -m "added a greeting"' },
    { shell: 'git commit -m "feat: add a greeting"' },
    { say: 'Wrote the greeting.' },
  );
  await task('add', 'greet the team', '--id', 'T-1');
  await ends('Wrote the greeting.', 'review');
  expect(model.requests.at(-1)!.text).toContain('type may not be empty');
  const firstAttempt = tip('task/T-1');

  model.script({ shell: 'echo "More plans in clear" >> vault/plans.txt' }, { say: 'Added to the plans.' });
  await task('reject', 'T-1', '-m', 'Note it in the plans');
  await ends('Added to the plans.', 'review');
  expect(model.requests[0].text).toContain('Note it in the plans');

  await task('approve', 'T-1');
  await ends('Added to the plans.', 'done');

  git(checkout, 'pull', '-q', 'origin', 'main');
  const commits = git(checkout, 'rev-list', '--reverse', '--topo-order', `${base}..main`).split('\n');
  expect(commits).toEqual([firstAttempt, tip('task/T-1'), tip('main')]);
  for (const id of commits) {
    const { commit } = await gitea.api(`${apiPath}/git/commits/${id}`);
    expect(commit).toMatchObject({
      verification: { verified: true },
      author: { email: EMAIL },
      committer: { email: EMAIL },
    });
    execFileSync(process.execPath, [COMMITLINT], { cwd: checkout, input: commit.message });
  }
  expect(git(checkout, 'diff', '--name-only', base, 'main').split('\n')).toEqual([
    'greeting.txt',
    'vault/plans.txt',
  ]);
  expect(readFileSync(join(checkout, 'vault/plans.txt'), 'utf8')).toBe(
    'The plans in clear\nMore plans in clear\n',
  );
  for (const id of commits)
    expect(git(checkout, 'cat-file', 'blob', `${id}:vault/plans.txt`)).toMatch(/^\0GITCRYPT\0/);
  expect(daemon.log()).not.toContain(gitea.token);
});
