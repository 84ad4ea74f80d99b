import { describe, expect, test } from 'vitest';
import { githubToken, noise, privateKey } from '../support/fake-secrets.js';
import { sharedSite } from './support/site.js';
import type { Attempt } from './support/task.js';

const PASSWORD = noise(20, 'forge');
const MODEL_KEY = noise(32, 'model');

const site = sharedSite(async (site) => {
  site.forge.commit({ 'fixtures/old.env': `TOKEN=${githubToken('base')}\nA=1\n` });
  await site.overHttp(`bot:${PASSWORD}`);
  Object.assign(site.env, { MODEL_API_KEY: MODEL_KEY, CONTROL_PLANE_AGENT_PASS_ENV: 'MODEL_API_KEY' });
});

function expectNoLeak({ sent }: Attempt, secret: string) {
  expect(sent).not.toContain(secret);
  expect(site.daemon.log()).not.toContain(secret);
  expect(site.forgeHolds(secret)).toBe(false);
}

describe('the remote has a password in it', () => {
  test('it is in no artifact or log, and the agent cannot read it from its container', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      echo a > a.txt
      if { env; git config --list; git remote -v; find .. -type f -exec cat {} +; } | grep -a -q -F ${PASSWORD}; then exit 9; fi`);
    task.expectHandedIn(attempt, ['A a.txt']);
    expect(attempt.commit.repository).toBe(`http://${site.http.host}/service.git`);
    expectNoLeak(attempt, PASSWORD);
  });

  test('nor is it in the errors of a fetch and a push that fail', async () => {
    site.http.state = 'down';
    const attempt = await site.task().attempt('echo a > a.txt');
    site.http.state = 'up';
    expect(attempt.run.output.published).toBe(false);
    expectNoLeak(attempt, PASSWORD);
  });
});

describe('every outgoing commit is checked', () => {
  test.each([
    ['an unignored .env', '.env', 'echo "GITHUB_TOKEN=$secret" > .env'],
    [
      'a token committed and then deleted',
      'key.txt',
      'echo $secret > key.txt; commit key; rm key.txt; commit gone',
    ],
    [
      'a token in a file marked binary',
      'data.bin',
      `echo '*.bin binary' > .gitattributes; printf '\\0%s\\0' $secret > data.bin`,
    ],
    ['a token added to a file that had one', 'fixtures/old.env', 'echo "NEW=$secret" >> fixtures/old.env'],
    ['a token in a commit message', 'message', 'echo a > a.txt; commit "Use $secret"'],
    [
      'a token brought in by a merge',
      'key.txt',
      'git checkout -q -b side; echo a > a.txt; commit a; git checkout -q -; git merge -q --no-ff --no-commit side; echo $secret > key.txt; commit merge',
    ],
  ])('%s never reaches the forge', async (name, file, script) => {
    const secret = githubToken(name);
    const task = site.task();
    const attempt = await task.attempt(`secret=${secret}; ${script}`);
    task.expectHeld(attempt, 'secret_detected', file);
    expectNoLeak(attempt, secret);
  });

  test('a value that the daemon holds is a secret, whatever it looks like', async () => {
    const task = site.task();
    const attempt = await task.attempt('echo "use $MODEL_API_KEY" > notes.txt');
    task.expectHeld(attempt, 'secret_detected', 'notes.txt');
    expectNoLeak(attempt, MODEL_KEY);
  });

  test('once the file is mended, the task publishes a history that never had the key', async () => {
    const key = privateKey();
    const task = site.task();
    const held = await task.attempt(`echo a > a.txt; commit work; echo '${key}' > deploy.pem; commit key`);
    task.expectHeld(held, 'secret_detected', 'deploy.pem');
    const line = key.split('\n')[2];
    expect(site.refsHolding(line)).toEqual([]);

    const mended = await task.attempt('git rm -q deploy.pem; commit mended');
    expect(task.prompt).toContain('deploy.pem');
    task.expectHandedIn(mended, ['A a.txt']);
    expectNoLeak(held, line);
  });

  test('work in progress passes the same gate', async () => {
    const secret = githubToken('cancelled');
    const task = site.task();
    const attempt = await task.attemptAround(`echo ${secret} > key.txt; pause; sleep 600`, () =>
      task.cancel(),
    );
    expect(attempt.run.status).toBe('cancelled');
    expectNoLeak(attempt, secret);
    expect(task.kept('key.txt')).toBe(secret);
  });

  test.each([
    ['a link to a host path', 'ln -s "$HOME/notes" notes', 'host_path_link', 'notes'],
    ['a file of 100 MB', 'truncate -s 100M dump.bin', 'file_too_large', 'dump.bin'],
  ])('%s is held', async (_, script, code, file) => {
    const task = site.task();
    task.expectHeld(await task.attempt(script), code, file);
  });

  test.each([
    ['edited', 'echo B=2 >> fixtures/old.env', ['M fixtures/old.env']],
    ['moved', 'mv fixtures/old.env fixtures/new.env', ['A fixtures/new.env', 'D fixtures/old.env']],
  ])('a file with a token that the base already had may be %s', async (_, script, changes) => {
    const task = site.task();
    task.expectHandedIn(await task.attempt(script), changes);
  });
});

describe('a summary', () => {
  test('that only looks secret is unchanged', async () => {
    const summary =
      'Fixed task-123 and disk-usage in pages/home/x.ts; inputTokens is now counted by GET /api/v1/tasks.';
    const attempt = await site.task().attempt(`echo '${summary}'`);
    expect(JSON.parse(attempt.report).summary).toBe(summary);
  });

  test('has its tokens, passwords, paths and known values redacted', async () => {
    const token = githubToken('summary');
    const attempt = await site.task().attempt(`
      echo "I used ${token} to log in, with {\\"password\\": \\"hunter2x\\"} in $PWD/src/app.txt and $MODEL_API_KEY too."`);
    expect(attempt.report).toMatch(/I used .+ to log in/);
    for (const secret of [token, 'hunter2x', MODEL_KEY]) expectNoLeak(attempt, secret);
  });

  test('is redacted before it is cut, so that no part of a secret is left', async () => {
    const attempt = await site.task().attempt('yes "$MODEL_API_KEY is the key" | head -n 20000');
    expect(attempt.report).toContain('is the key');
    for (const part of [MODEL_KEY.slice(0, 6), MODEL_KEY.slice(-6)]) expectNoLeak(attempt, part);
  });

  test('of a failure is redacted too', async () => {
    const attempt = await site
      .task()
      .attempt('echo "Cannot open $PWD/a.txt with $MODEL_API_KEY" >&2; exit 1');
    expect(attempt.sent).toContain('Cannot open');
    expectNoLeak(attempt, MODEL_KEY);
  });
});

test("the agent's environment has none of the daemon's settings", async () => {
  const task = site.task();
  await task.attempt('env | cut -d= -f1 > names.txt');
  expect(task.published('names.txt')).not.toMatch(/CONTROL_PLANE_(API_KEY|DATA_DIR|AGENT_)|FORGE/);
});
