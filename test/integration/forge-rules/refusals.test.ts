import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ownSite, type Site } from '../../pitfalls/support/site.js';
import { githubToken } from '../../support/fake-secrets.js';
import { toolsFolder } from '../../support/tools.js';
import { frontOf } from './front.js';

const GITS = {
  "Debian's git": process.env.PATH,
  "conda-forge's git": `${join(toolsFolder('git'), 'bin')}:${process.env.PATH}`,
};

const readiness = async (site: Site) => {
  const response = await fetch(`${await site.daemon.listening}/health/ready`);
  return `${response.status} ${await response.text()}`;
};

describe.each(Object.entries(GITS))('with %s', (_, PATH) => {
  test.each([401, 403, 404])(
    'a push that gets %i is refused at once, for its credentials',
    async (status) => {
      const site = ownSite();
      (await frontOf(site)).refuse = { at: 'receive-pack', status, text: 'This token may not write.' };
      const { run, task } = await site.task().exec('echo a > a', { PATH, FORGE_TOKEN: 'read-only-token' });
      expect(run.output).toMatchObject({
        code: 'push_refused',
        reason: expect.stringMatching(/credentials.*This token may not write/),
      });
      expect(task.systemStatusCategory).toBe('blocked');
    },
  );

  test('a push that is too large is refused, and one that meets an outage or a race is owed', async () => {
    const site = ownSite();
    const front = await frontOf(site);
    await site.up({ PATH });
    const outputOf = async () => (await site.task().attempt('echo a > a')).run.output;
    const owed = (words: string | RegExp) => ({
      pushOwed: expect.anything(),
      reason: expect.stringMatching(words),
    });

    front.refuse = { at: '/git-receive-pack', status: 413 };
    expect(await outputOf()).toMatchObject({
      code: 'push_refused',
      reason: expect.stringContaining('larger than the forge'),
    });
    front.refuse = { at: 'receive-pack', status: 429 };
    expect(await outputOf()).toMatchObject(owed('429'));
    front.refuse = null;
    site.forgeHook('echo "fatal error in commit_refs" >&2; exit 1');
    expect(await outputOf()).toMatchObject(owed('commit_refs'));

    // The branch appears between the forge's list of refs and its update. A local forge runs the same git.
    const local = ownSite();
    local.forgeHook('read old new ref; env -u GIT_QUARANTINE_PATH git update-ref $ref main');
    expect((await local.task().exec('echo a > a', { PATH })).run.output).toMatchObject(
      owed(/reference already exists|failed to update ref/),
    );
    expect(await readiness(site)).toMatch(/^200/);
  });
});

test('only a stalled fetch is cut off', async () => {
  const site = ownSite();
  const front = await frontOf(site);
  await site.up({ CONTROL_PLANE_AGENT_FETCH_SECONDS: '3' });
  await site.task().attempt('true');

  const base = site.forge.commit({ 'large.bin': randomBytes(400_000) });
  front.pace = 'stall';
  const stalled = site.task();
  await stalled.attempt('test ! -e large.bin');
  expect(stalled.prompt).toContain('stale');

  front.pace = 'slow';
  const steady = site.task();
  await steady.attempt('git rev-parse HEAD > base');
  expect(steady.published('base')).toBe(base);
});

test('a refused credential shows in readiness, and costs no turn until the token is mended', async () => {
  const site = ownSite();
  const front = await frontOf(site);
  const file = join(site.folder, 'token');
  const rotate = (token: string) => writeFileSync(file, `\uFEFF${token}\r\n`);
  rotate((front.token = 'first-forge-token'));
  await site.up({ FORGE_TOKEN_FILE: file, CONTROL_PLANE_AGENT_POLL: '0.2' });

  const first = site.task();
  const refused = await first.attemptAround('echo a > a; pause', () => (front.token = 'second-forge-token'));
  expect(refused.run.output.code).toBe('push_refused');
  expect(await readiness(site)).toMatch(/^503 .*refuses the runner's credentials/);
  const second = site.task();
  await second.start('echo b > b');
  await expect.poll(async () => (await site.cpa(['task', 'show', first.id])).stdout).toContain('credentials');
  expect(second.prompt).toBeNull();

  rotate('second-forge-token');
  second.expectHandedIn(await second.finished(), ['A b']);
  expect(await readiness(site)).toMatch(/^200/);
  first.expectHandedIn(await first.attempt('exit 1'), ['A a']);

  front.token = 'third-forge-token';
  const third = site.task();
  expect((await third.attempt('echo c > c')).run.failureReason).toMatch(/^forge_access_refused/);
  expect(third.prompt).toBeNull();
  expect(await readiness(site)).toMatch(/^503/);
  expect(site.daemon.log()).not.toContain('-forge-token');
});

test("the forge's words reach people and the agent, and what it refused leaves the history", async () => {
  const site = ownSite();
  const secret = githubToken('hook');
  site.forgeHook(`read old new ref
    git rev-list --objects $new --not --all | grep -q dump.sql || exit 0
    printf '\\n==========\\n\\033[31merror: GH001: dump.sql is too large\\033[0m   \\n\\nChecked with ${secret}\\n==========\\n' >&2; exit 1`);
  await site.up();
  const task = site.task();
  const refused: any = await task.attempt('echo a > a; commit one; echo rows > dump.sql; commit two');
  const words = /The forge said: GH001: dump.sql is too large Checked with \S+ \(pre-receive hook declined\)/;
  expect(refused.comments.at(-1).body).toMatch(words);
  expect(refused.run.output.reason).toMatch(words);
  expect(refused.sent).not.toContain(secret);
  expect(String((await site.cpa(['task', 'show', task.id])).stdout).replace(/\s+/g, ' ')).toMatch(words);

  task.script('git rm -q dump.sql; commit three');
  expect((await site.cpa(['task', 'retry', task.id, '-m', 'Drop the dump'])).exitCode).toBe(0);
  task.expectHandedIn(await task.finished(), ['A a']);
  expect(task.prompt).toContain('GH001');
  expect(site.forgeHolds('dump.sql')).toBe(false);
  expect(site.refsHolding('rows')).not.toEqual([]);
});

test('an upload of LFS content is refused or owed as a push is', async () => {
  const site = ownSite();
  const front = await frontOf(site);
  site.forge.commit({ '.gitattributes': '*.bin filter=lfs -text\n' });
  await site.up({ FORGE_TOKEN: 'the-forge-token' });
  const outputAt = async (status: number) => {
    front.refuse = { at: '/info/lfs/', status };
    return (await site.task().attempt('echo weights > model.bin')).run.output;
  };
  expect(await outputAt(503)).toHaveProperty('pushOwed');
  expect(await outputAt(413)).toMatchObject({ code: 'push_refused' });
  expect(await outputAt(403)).toMatchObject({
    code: 'push_refused',
    reason: expect.stringContaining('credentials'),
  });
});

test('a commit that a person drops between the fetch and the push does not come back', async () => {
  const site = ownSite();
  const task = site.task();
  await task.exec('echo a > a; commit kept; echo b > b; commit dropped');
  const kept = site.forge.git('rev-parse', `${task.branch}~`);
  const rewind = `git -C '${site.forge.path}' update-ref refs/heads/${task.branch} ${kept}`;
  const { run } = await task.exec('echo c > c', { CONTROL_PLANE_AGENT_PUBLISH_HOOK: rewind });
  expect(run.output.code).toBe('push_diverged');
  expect(task.tip).toBe(kept);
});

describe('FORGE_TOKEN', () => {
  test("goes to the repository's host, and not to a submodule's or to the agent", async () => {
    const site = ownSite();
    const [elsewhere, front] = [await frontOf(site), await frontOf(site)];
    elsewhere.token = front.token = 'the-forge-token';
    const gitmodules = `[submodule "lib"]\n\tpath = lib\n\turl = http://${elsewhere.host}/service.git\n`;
    site.forge.commit({ '.gitmodules': gitmodules }, { lib: site.forge.first });
    const task = site.task();
    const attempt = await task.exec('env | grep -c forge-token > seen || true', { FORGE_TOKEN: front.token });
    task.expectHandedIn(attempt, ['A seen']);
    expect(task.published('seen')).toBe('0');
    expect(attempt.report).toContain('forge_access_refused');
    expect([...elsewhere.passwords]).toEqual([]);
  });

  test('doctor says why it was not sent, and finds one that may not write', async () => {
    const site = ownSite();
    const front = await frontOf(site);
    front.token = 'the-forge-token';
    const doctor = async (env: object) =>
      String(
        (await site.cpa(['doctor', ...site.repoFlag()], { FORGE_TOKEN: front.token!, ...env })).stdout,
      ).replace(/\s+/g, ' ');
    expect(await doctor({ FORGE_HOST: 'forge.invalid' })).toContain(
      'The token goes to https://forge.invalid alone',
    );
    expect([...front.passwords]).toEqual([]);
    front.refuse = { at: 'receive-pack', status: 403, text: 'Write access is not granted.' };
    expect(await doctor({})).toContain('The forge does not accept a push: Write access is not granted.');
  });
});
