import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { callerOf } from '../../server/suite/harness.js';
import { cpa, startDaemon } from '../../support/cpa.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

const ESCAPES = '\u001b]0;owned\u0007\u001b[2J\u009b31m\r\u202e';
// eslint-disable-next-line no-control-regex
const CONTROL = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202e]/;

/** `cpa up` on a new repository, whose agent is the shell line `command`. */
async function up(command: string, files?: Record<string, string>) {
  const folder = scratch();
  const forge = createForge(folder, 'service', files);
  const { url } = await startDaemon(folder, ['up', '--repo', forge.path, '--adapter', 'command'], {
    CONTROL_PLANE_COMMAND: command,
    CONTROL_PLANE_AGENT_CHECKS: 'on',
    CONTROL_PLANE_AGENT_CONTROL_POLL_SECONDS: '0.1',
  });
  return { folder, forge, url, task: taskCommand(folder) };
}

function taskCommand(folder: string, env = {}) {
  return async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await cpa(folder, ['task', ...args], env);
    expect(exitCode, stderr).toBe(0);
    return [stdout, stderr].filter(Boolean).join('\n');
  };
}

/** The same server without `/api/ext`, which is how Taimen's looks. */
async function protocolOnly(folder: string, url: string) {
  const proxy = createServer((incoming, response) => {
    if (incoming.url!.startsWith('/api/ext')) return void response.writeHead(404).end();
    const { method, headers } = incoming;
    incoming.pipe(
      request(url + incoming.url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  return {
    CONTROL_PLANE_SERVER: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    CONTROL_PLANE_API_KEY: readFileSync(join(folder, 'data/server/operator.key'), 'utf8'),
  };
}

it('takes a task through red checks, a rejection and an approval to the merge', async () => {
  const { folder, forge, task } = await up(
    'if grep -q "Say please"; then echo please > word; else echo now > word; fi; echo Wrote the word',
    { '.agents/runner.yaml': 'version: 1\nchecks: [{name: polite, run: grep -q please word}]' },
  );
  const added = await cpa(folder, ['task', 'add', 'Ask', '-f', '-'], {}, { input: '\ufeffOne\r\nTwo\r\n' });
  const id = added.stdout;
  expect(await task('logs', '-f', id)).toMatch(
    /attempt 1 started.*failed: polite.*succeeded.*waiting for review/s,
  );
  expect(await task('list', '--state', 'review')).toMatch(new RegExp(`${id} +review, checks FAILED`));
  const shown = await task('show', id);
  expect(shown).toMatch(/^Changes +1 file, \+1 -0\nChecks +FAILED \(polite failed\)/m);
  expect(shown).toContain('Description\n  One\n  Two\n\nSummary\n  Wrote the word');

  await task('reject', id, '-m', 'Say please');
  expect(await task('logs', '-f', id)).toContain('attempt 2 started');
  expect(await task('logs', id, '--attempt', '1')).toContain('failed: polite');
  expect(await task('approve', id)).not.toContain('failing checks');
  expect(await task('logs', '-f', id)).toContain(`${id} is done`);
  expect(forge.git('show', 'main:word')).toBe('please');
  expect(JSON.parse(await task('show', id, '--json')).runs).toHaveLength(2);
  expect(await cpa(folder, ['task', 'approve', id])).toMatchObject({
    exitCode: 1,
    stderr: `cpa: ${id} is not waiting for a review: it is done.`,
  });
});

it.each(['built-in', 'protocol'])(
  'cancels a running task and keeps its work, with %s calls',
  async (calls) => {
    const { folder, forge, url, task: local } = await up('echo half > work; touch "$HOME/began"; sleep 600');
    const task = calls === 'protocol' ? taskCommand(folder, await protocolOnly(folder, url)) : local;
    const id = await task('add', 'Take long');
    await expect.poll(() => readFileSync(join(folder, 'home/began'), 'utf8')).toBe('');
    expect(await task('cancel', id)).toContain('is cancelled');
    expect(await task('logs', '-f', id)).toMatch(/run +cancelled.*is cancelled/s);
    expect(forge.git('show', `task/${id}:work`)).toBe('half');
  },
);

it.each(['built-in', 'protocol'])(
  "shows a blocked task's cause and retries it, with %s calls",
  async (calls) => {
    const {
      folder,
      url,
      task: local,
    } = await up('cat > prompt', {
      '.agents/runner.yaml': 'version: 1\nsetup: cat ~/licence',
    });
    const task = calls === 'protocol' ? taskCommand(folder, await protocolOnly(folder, url)) : local;
    const id = await task('add', 'Build');
    expect(await task('logs', '-f', id)).toContain('is blocked');
    expect(await task('show', id)).toMatch(/^Cause +setup_failed.*No such file.*^Next +cpa task retry/ms);
    writeFileSync(join(folder, 'home/licence'), '');
    await task('retry', id, '-m', 'It is there now');
    expect(await task('logs', '-f', id)).toContain('waiting for review');
  },
);

it("keeps users' and agents' text from steering the terminal", async () => {
  const { task } = await up(`echo x > x; printf 'Summary\\033]0;owned\\007\\033[2J end'`);
  const id = await task('add', `Title${ESCAPES} end`, '-d', `Text${ESCAPES}\nState  done`);
  const outputs = [await task('logs', '-f', id), await task('list'), await task('show', id)];
  for (const output of [...outputs, await task('show', id, '--json'), await task('logs', id, '--json')]) {
    expect(output).not.toMatch(CONTROL);
  }
  expect(outputs[1]).toContain('Title end');
  expect(outputs[2].match(/^State/gm)).toHaveLength(1);
  expect(JSON.parse(await task('list', '--json'))[0].title).toBe(`Title${ESCAPES} end`);
});

it('lists by page and by search, and names the cause of each refusal', async () => {
  const folder = scratch();
  const refusal = async (...args: string[]) => {
    const { exitCode, stderr } = await cpa(folder, ['task', ...args]);
    return `${exitCode} ${stderr}`;
  };
  expect(await refusal('list')).toMatch(/^1 cpa: No Control Plane is running.*cpa up/);
  const { url } = await startDaemon(folder, ['serve']);
  const task = taskCommand(folder);
  await task('add', 'Make it 100% right', '--id', 'A-1', '--priority', 'high');
  await task('add', 'Make it 100 times', '--id', 'A-2');
  expect(await task('list', '-n', '1')).toMatch(/^TASK.*\nA-2 +queued.*\ncpa: These are the newest 1/);
  expect(await task('list', '--search', '100%')).toMatch(/^TASK.*\nA-1 +queued +high.*right$/);
  expect(await refusal('show', 'A-3')).toMatch(/^1 cpa: .*A-3/);
  expect(await refusal('add', '')).toMatch(/^1 cpa: .*title: must not be blank$/);
  expect(await refusal('add', 'Again', '--id', 'A-1')).toMatch(/^1 cpa: .*A-1/);
  expect(await refusal('add', 'Lost', '--agent', 'nobody')).toMatch(/^1 cpa: .*nobody/);
  expect(await refusal('add', 'Odd', '--base', 'a..b')).toMatch(/^2 cpa: --base/);
  expect(await refusal('reject', 'A-1', '-m', ' ')).toMatch(/^2 cpa: --comment is empty/);

  const runner = callerOf(url, readFileSync(join(folder, 'data/server/runner.key'), 'utf8').trim());
  await runner.post(`/sessions/${(await runner.begin({ id: 'A-1' })).sessionId}:close`);
  await task('cancel', 'A-1');
  expect(await task('logs', '-f', 'A-1')).toContain('is cancelled');
  expect(await task('show', 'A-1')).toContain('attempt 1, lost with its runner');
});
