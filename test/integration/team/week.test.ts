import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFailed, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { cpa, startDaemon } from '../../support/cpa.js';
import { writeDescription } from '../../support/descriptions.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { AGENT_CLIS } from '../../support/agent-clis.js';

/** The check passes while the library defines each function that a file in calls/ names. */
const PROJECT = {
  '.agents/runner.yaml': 'version: 1\nchecks: [{name: unit, run: sh test.sh}]\n',
  '.gitignore': '*.log\n',
  'test.sh':
    'for name in $(cat calls/*); do grep -qx $name lib.txt || { echo "$name is not defined"; exit 1; }; done\n',
  'lib.txt': 'fetch\n',
  'calls/main': 'fetch\n',
};
const WAITS = 'touch started.log; until [ -e go.log ]; do sleep 0.05; done';

const until = <Value>(look: () => Value | Promise<Value>) =>
  vi.waitUntil(look, { timeout: 90_000, interval: 200 });

async function startChat() {
  const messages: any[] = [];
  const server = createServer(async (request, response) => {
    messages.push(await json(request));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`, messages };
}

/** The commands of someone whose home is `folder`. Each must succeed. */
const commandsAt =
  (folder: string) =>
  async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await cpa(folder, args);
    expect(exitCode, `${args.join(' ')}\n${stdout}\n${stderr}`).toBe(0);
    return String(stdout);
  };

/** One `cpa up` with two repositories, Claude Code and Codex, and two people on machines of their own. */
async function startTeam() {
  const folder = scratch();
  const [api, web] = ['api', 'web'].map((name) => createForge(folder, name, PROJECT));
  const [claude, codex, chat] = await Promise.all([startScriptedModel(), startScriptedModel(), startChat()]);
  onTestFinished(() => [claude, codex].forEach((model) => model.stop()));
  const agent = (key: string, executor: object) => [
    '--agent',
    writeDescription(folder, { identity: undefined, executor }, key),
  ];
  const daemon = await startDaemon(
    folder,
    [
      ...['up', '--repo', api.path, '--repo', web.path],
      ...agent('claude', { kind: 'claude-code', params: { model: 'claude-sonnet-4-5' } }),
      ...agent('codex', { kind: 'codex' }),
    ],
    {
      ...DEFAULT_SANDBOX,
      ...AGENT_CLIS['claude-code'](claude.url, join(folder, 'home')),
      ...AGENT_CLIS.codex(codex.url, join(folder, 'home')),
      CONTROL_PLANE_NOTIFY_URL: chat.url,
    },
  );
  onTestFailed(() => console.error(daemon.log().slice(-6000)));

  const operator = commandsAt(folder);
  const person = async (name: string, role: string) => {
    const machine = join(folder, 'machines', name);
    mkdirSync(machine, { recursive: true });
    const { apiKey } = JSON.parse(await operator('user', 'add', name, '--role', role, '--json'));
    expect((await cpa(machine, ['login', daemon.url], {}, { input: apiKey })).stdout).toContain(name);
    return Object.assign(commandsAt(machine), { machine });
  };
  const [lead, developer] = await Promise.all([person('Lead', 'admin'), person('Developer', 'member')]);
  const inCopy = (id: string, name: string) =>
    join(folder, 'data', 'worktrees', id, id.split('-')[0].toLowerCase(), name);
  return {
    ...{ api, web, claude, codex, chat, lead, developer },
    started: (id: string) => until(() => existsSync(inCopy(id, 'started.log'))),
    letGo: (id: string) => writeFileSync(inCopy(id, 'go.log'), ''),
  };
}

test("a team's week on one cpa up", { timeout: 300_000 }, async () => {
  const { api, web, claude, codex, chat, lead, developer, started, letGo } = await startTeam();
  const add = (id: string, title: string, agent: string, ...more: string[]) =>
    developer(
      'task',
      'add',
      title,
      '--id',
      id,
      '--repo',
      id.split('-')[0].toLowerCase(),
      '--agent',
      agent,
      ...more,
    );
  const reviewable = async (id: string) => expect(await lead('task', 'wait', id)).toContain('review');
  const merge = async (id: string) => {
    await lead('task', 'approve', id);
    await lead('task', 'wait', id, '--done');
  };
  await lead(
    'schedule',
    'add',
    'Tidy up',
    '--cron',
    '* * * * *',
    '--time-zone',
    'UTC',
    '--repo',
    'web',
    '--no-agent',
  );

  // Monday: both agents work on one repository, a comment reaches one of them, and a third task waits its turn.
  claude.script(
    { shell: `echo load > lib.txt; echo load > calls/main; ${WAITS}` },
    { write: 'CHANGES.md', content: 'fetch is now load\n' },
    { say: 'Renamed it, and noted that.' },
  );
  codex.script({ shell: 'echo fetch > calls/report' }, { say: 'Added the report.' });
  await Promise.all([add('API-1', 'Rename fetch', 'claude'), add('API-2', 'Add a report', 'codex')]);
  await add('API-3', 'Add an export', 'claude', '--after', 'API-1');
  await started('API-1');
  await lead('task', 'comment', 'API-1', '-m', 'Note it in CHANGES.md');
  letGo('API-1');
  await Promise.all([reviewable('API-1'), reviewable('API-2')]);
  expect(claude.requests[1].text).toMatch(/Lead \(human\)[^]*Note it in CHANGES\.md/);
  expect(await developer('task', 'show', 'API-1')).toContain(
    'Comment by Lead (delivered to the agent in attempt 1)',
  );
  expect(await developer('task', 'show', 'API-3')).toMatch(/Waits +.*API-1/);
  expect(await lead('task', 'diff', 'API-1')).toContain('+fetch is now load');

  // Tuesday: each change passed alone. The second would break main, so it goes back with the check's output.
  claude.script({ shell: 'cp lib.txt calls/export' }, { say: 'Added the export.' });
  codex.script({ shell: 'rm calls/report; echo report > report.md' }, { say: 'Mended.' });
  await merge('API-1');
  await lead('task', 'approve', 'API-2');
  await until(() => codex.requests.length > 0);
  expect(codex.requests[0].text).toContain('fetch is not defined');
  expect(api.git('ls-tree', '-r', '--name-only', 'main')).not.toContain('calls/report');
  await Promise.all([reviewable('API-2'), reviewable('API-3')]);
  await Promise.all([merge('API-2'), merge('API-3')]);
  expect(api.git('show', 'main:calls/export', 'main:report.md')).toBe('load\nreport');
  expect(api.git('log', '-1', '--format=%B', 'main')).toContain('Reviewed-by: Lead');

  // Wednesday: one task is for later. On another, one agent gives up, and the other takes over its branch.
  claude.script(
    { shell: 'echo one > page.md; echo "Which font?" > "$CONTROL_PLANE_BLOCKED_FILE"' },
    { say: 'Stuck.' },
  );
  codex.script({ shell: `echo two >> page.md; ${WAITS}` });
  await Promise.all([
    add('WEB-1', 'Add a page', 'claude'),
    add('WEB-2', 'Drop it', 'claude', '--start-at', '2099-01-01T09:00:00Z'),
  ]);
  expect(await developer('task', 'show', 'WEB-2')).toMatch(/Waits +.*2099/);
  expect(await cpa(developer.machine, ['task', 'wait', 'WEB-1'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('blocked'),
  });
  await developer('task', 'edit', 'WEB-1', '--title', 'Add the first page');
  await developer('task', 'retry', 'WEB-1', '--agent', 'codex', '-m', 'Any serif');
  await started('WEB-1');
  expect(codex.requests[0].text).toMatch(/Add the first page[^]*Any serif/);

  // Thursday: a person stops it, finishes its branch, and hands that in.
  await developer('task', 'cancel', 'WEB-1');
  await until(async () =>
    /Run +attempt 2, cancelled[^]*Saved +\w{40} on task\/WEB-1, published/.test(
      await developer('task', 'show', 'WEB-1'),
    ),
  );
  git(web.checkout, 'fetch', '-q', 'origin');
  git(web.checkout, 'checkout', '-q', 'task/WEB-1');
  web.commit({ 'font.css': 'serif\n' });
  await developer('task', 'submit', 'WEB-1');
  await reviewable('WEB-1');
  expect(await lead('task', 'show', 'WEB-1')).toMatch(/Checks +passed[^]*Submitted by Developer/);
  await merge('WEB-1');
  expect(web.git('show', 'main:page.md', 'main:font.css')).toBe('one\ntwo\nserif');
  expect([codex.requests.length, api.git('branch', '--list', 'task/WEB-*')]).toEqual([1, '']);

  // Friday: the schedule has added one task, the chat was told of each turn of events, and a person leaves.
  await until(async () => (await lead('task', 'list', '--repo', 'web')).includes('Tidy up'));
  expect((await lead('task', 'list')).match(/Tidy up/g)).toHaveLength(1);
  const told = (id: string) =>
    chat.messages.filter(({ task }) => task?.publicId === id).map(({ event }) => event);
  await until(() => told('WEB-1').includes('task.done'));
  expect(told('API-2')).toEqual(['task.review', 'task.review', 'task.done']);
  expect(told('WEB-1')).toEqual(['task.blocked', 'task.cancelled', 'task.review', 'task.done']);

  await lead('user', 'remove', 'Developer');
  expect((await cpa(developer.machine, ['task', 'list'])).exitCode).toBe(1);
  expect(await lead('audit', '--task', 'WEB-1')).toMatch(
    /Lead +approval\.approved[^]*Developer +task\.created/,
  );
});
