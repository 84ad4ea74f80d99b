// Fills a built-in server, through its API, with what the console is measured on.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git } from './lib/shell.mjs';

export const SIZES = [
  { tasks: 100, entries: 50, lines: 200 },
  { tasks: 10_000, entries: 5000, lines: 20_000 },
];

const AT_ONCE = 8;
const LINES_PER_FILE = 100;

const range = (length, make) => Array.from({ length }, (_, index) => make(index));

async function inParallel(count, work) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(range(AT_ONCE, worker));
}

/** A repository whose branch `task/T` replaces every line, which makes a diff of `lines` lines. Answers its tip. */
export async function createRepository(path, lines) {
  const commit = async (limit) => {
    for (let file = 0; file < lines / LINES_PER_FILE / 2; file++) {
      const line = (number) =>
        `export const value${number} = compute(input.field${file}, { limit: ${limit} });\n`;
      writeFileSync(join(path, `module-${file}.js`), range(LINES_PER_FILE, line).join(''));
    }
    await git(path, 'add', '-A');
    await git(path, 'commit', '-qm', 'Change');
  };
  mkdirSync(path, { recursive: true });
  await git(path, 'init', '-qb', 'main');
  await commit(10);
  await git(path, 'switch', '-qc', 'task/T');
  await commit(20);
  return git(path, 'rev-parse', 'HEAD');
}

function transcriptEntry(index) {
  const call = Math.floor(index / 3);
  return [
    {
      kind: 'assistant',
      text: `Step ${call}: the **next** file is \`module-${call}.js\`, so I will run its tests.`,
    },
    { kind: 'tool_call', call, tool: 'Bash', input: JSON.stringify({ command: `npm test module-${call}` }) },
    { kind: 'tool_result', call, output: '12 passing\n'.repeat(8) },
  ][index % 3];
}

/** Nine tasks in ten have a finished run. The last, which is answered, waits for review with `entries` actions. */
export async function fill(plane, { tasks, entries }, commit) {
  const post = (role, path, body) => plane.call(role, 'POST', `/api/v1${path}`, JSON.stringify(body));
  const session = await post('runner', '/sessions', { clientName: 'bench', ttlSeconds: 3600 });
  const description = 'Some lines of context, as a real task has them. '.repeat(10);
  const add = (title) => post('operator', '/tasks', { title, description, typeKey: 'coding-task' });
  const start = async ({ id }) => {
    const claim = await post('runner', `/tasks/${id}:claim`, { sessionId: session.id, ttlSeconds: 3600 });
    return post('runner', `/tasks/${id}:start-run`, { claimId: claim.id, fencingToken: claim.fencingToken });
  };
  const succeed = ({ id }) => post('runner', `/runs/${id}:succeed`, { output: { usage: { costUsd: 0.3 } } });

  await inParallel(tasks - 1, async (index) => {
    const task = await add(`Change part-${index} of the service`);
    if (index % 10 > 0) await succeed(await start(task));
  });
  const task = await add('The large change');
  const run = await start(task);
  await inParallel(entries, (index) =>
    post('runner', `/runs/${run.id}/actions`, {
      action: 'tool.Bash',
      metadata: { summary: `npm test module-${index}` },
    }),
  );
  const attach = (type, fields) =>
    post('runner', '/artifacts', { type, name: type, task: task.id, runId: run.id, ...fields });
  await attach('transcript', { content: { entries: range(entries, transcriptEntry) } });
  await attach('commit', {
    metadata: { commit, branch: 'task/T', targetBranch: 'main', repository: 'repo:service', published: true },
  });
  await succeed(run);
  return task;
}
