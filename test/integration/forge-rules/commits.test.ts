import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownSite, type Site } from '../../pitfalls/support/site.js';
import { COMMITTER, EMAIL, openPgpKey, sshKey } from './keys.js';

const log = (site: Site, branch: string, format: string, flags: string[] = []) =>
  site.forge.git(...flags, 'log', '--reverse', `--format=${format}`, `main..${branch}`).split('\n');

const declare = (site: Site, commit: string) =>
  site.forge.commit({ '.agents/runner.yaml': `version: 1\ncommit: ${commit}\n` });

/** A forge's rule: each new commit, printed in this format, matches the pattern. People, who push to main by path, are exempt. */
const demand = (site: Site, format: string, pattern: string, flags: string[] = []) =>
  site.forgeHook(`while read old new ref; do
    [ $ref = refs/heads/main ] && [ -z "$GIT_PROJECT_ROOT" ] && continue
    if git ${flags.join(' ')} log --format='${format}' $new --not --all | grep -Ev '${pattern}'; then
      echo 'A commit breaks the rule' >&2; exit 1
    fi
  done`);

test('an agent that commits all its work has only its own commits pushed, as they are', async () => {
  const site = ownSite();
  demand(site, '%s', '^feat: ');
  const task = site.task();
  const attempt = await task.exec(
    `echo f > f; commit 'feat: add f'; git rev-parse HEAD > '${site.scripts}/made'`,
  );
  task.expectHandedIn(attempt, ['A f']);
  expect(task.messages()).toEqual(['feat: add f\n']);
  expect(task.tip).toBe(readFileSync(join(site.scripts, 'made'), 'utf8').trim());
});

test('after a refusal the settings rewrite what is unpublished, and nothing else', async () => {
  const site = ownSite();
  const [key, unknown] = ['key', 'unknown'].map((name) => sshKey(join(site.folder, 'keys', name)));
  const task = site.task();
  await task.exec('echo 1 > first');
  const published = task.tip;

  demand(site, '%G? %ae %ce %s', `^G ${EMAIL} ${EMAIL} (feat|chore): `, key.verify);
  const work =
    "echo 2 > second; git add -A; git commit -qsm 'feat: second' --author='A <a@example.invalid>'; echo 3 > third";
  const env = { CONTROL_PLANE_AGENT_COMMITTER: COMMITTER, CONTROL_PLANE_AGENT_SIGNING_KEY: unknown.path };
  declare(site, "{ message: 'Wrong {title}' }");
  expect((await task.exec(work, env)).run.output.code).toBe('push_refused');

  declare(site, "{ message: 'chore: {title} ({id})' }");
  const attempt = await task.exec('true', { ...env, CONTROL_PLANE_AGENT_SIGNING_KEY: key.path });
  task.expectHandedIn(attempt, ['A first', 'A second', 'A third']);
  expect(log(site, task.branch, '%H')[0]).toBe(published);
  expect(log(site, task.branch, '%G? %an %s', key.verify)).toEqual([
    'N control-plane-agent T-1: Do the work',
    'G Build Bot feat: second',
    'G Build Bot chore: Do the work (T-1)',
  ]);
  expect(task.messages()[1]).toContain(`Signed-off-by: ${COMMITTER}`);
});

test('squash gives one commit for each attempt, an owed push keeps its id, and the merge is signed too', async () => {
  const site = ownSite();
  const key = sshKey(join(site.folder, 'key'));
  await site.overHttp();
  declare(site, "{ message: 'chore: {title} ({id})', squash: true }");
  demand(site, '%G? %ce', `^G ${EMAIL}$`, key.verify);
  await site.up({ CONTROL_PLANE_AGENT_COMMITTER: COMMITTER, CONTROL_PLANE_AGENT_SIGNING_KEY: key.path });
  const task = site.task();
  const owed = await task.attemptAround(
    'echo a > a; commit one; echo b > b; commit two; echo c > c; pause',
    () => (site.http.state = 'down'),
  );
  site.http.state = 'up';
  task.expectHandedIn(await task.attempt('exit 1'), ['A a', 'A b', 'A c']);
  expect(task.tip).toBe(owed.run.output.commit);

  await task.sendBack('echo d > d; commit three; git rm -q a; commit four');
  task.expectHandedIn(await task.finished(), ['A b', 'A c', 'A d']);
  expect(log(site, task.branch, '%s')).toEqual(Array(2).fill('chore: Do the work (T-1)'));
  expect(log(site, task.branch, '%H')[0]).toBe(owed.run.output.commit);

  await expect.poll(async () => (await site.cpa(['task', 'approve', task.id])).exitCode).toBe(0);
  await expect
    .poll(() => site.forge.git(...key.verify, 'log', '-1', '--format=%G? %cn %P %s', 'main'))
    .toMatch(/^G Build Bot \w+ \w+ chore: Do the work \(T-1\)$/);
});

test('an OpenPGP key signs, and the agent can read no signing key', async () => {
  const site = ownSite();
  const { home: GNUPGHOME, env } = openPgpKey(join(site.folder, 'g'));
  const sandboxed = {
    CONTROL_PLANE_AGENT_COMMITTER: COMMITTER,
    CONTROL_PLANE_AGENT_SANDBOX: 'required',
    CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: site.folder,
  };

  const task = site.task();
  const look = `ls '${GNUPGHOME}/private-keys-v1.d' > seen 2>/dev/null || true; commit look`;
  task.expectHandedIn(
    await task.exec(look, { ...sandboxed, GNUPGHOME, CONTROL_PLANE_AGENT_SIGNING_KEY: EMAIL }),
    ['A seen'],
  );
  expect(task.published('seen')).toBe('');
  execFileSync('git', ['verify-commit', task.branch], { cwd: site.forge.path, env, stdio: 'pipe' });

  const { path } = sshKey(join(site.folder, 'keys', 'signing'));
  const other = site.task();
  const count = `cat '${path}' 2>/dev/null | wc -c > seen`;
  other.expectHandedIn(await other.exec(count, { ...sandboxed, CONTROL_PLANE_AGENT_SIGNING_KEY: path }), [
    'A seen',
  ]);
  expect(other.published('seen')).toBe('0');
});

test('a key that cannot sign is found by doctor and stops the start, and one that is lost later blocks the task', async () => {
  const site = ownSite();
  site.forge.commit({ 'commitlint.config.js': '' });
  const env = { CONTROL_PLANE_AGENT_SIGNING_KEY: join(site.folder, 'missing') };
  const doctor = await site.cpa(['doctor', ...site.repoFlag()], env);
  expect(doctor.stdout).toContain('Commits cannot be signed');
  expect(doctor.stdout).toContain('commit.message');
  expect(doctor.exitCode).not.toBe(0);

  const start = await site.cpa(['exec', 'Do the work', ...site.repoFlag()], env);
  expect(start).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Commits cannot be signed') });

  const { path } = sshKey(env.CONTROL_PLANE_AGENT_SIGNING_KEY);
  await site.up(env);
  const task = site.task();
  const attempt = await task.attemptAround('echo a > a; pause', () => rmSync(path));
  task.expectHeld(attempt, 'signing_failed', 'CONTROL_PLANE_AGENT_SIGNING_KEY');
  expect(task.kept('a')).toBe('a');
});
