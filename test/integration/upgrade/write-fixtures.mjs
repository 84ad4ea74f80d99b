// Has a release put tasks into every state, and saves its database, pool and forge as text.
// Usage: node test/integration/upgrade/write-fixtures.mjs <the release's dist/main.js> <folder> [postgres://<an empty database>]
// With PostgreSQL, pg_dump must be on PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Libsql from 'libsql';

const [main, output, databaseUrl] = process.argv.slice(2);
const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'site-')));
const forge = join(root, 'forge/service.git');
const keyOf = (name) => `made-up-${name}-key-of-the-fixture`;
const env = {
  PATH: process.env.PATH,
  HOME: join(root, 'home'),
  GIT_TEMPLATE_DIR: '',
  DEPLOY_TOKEN: 'made-up-value-that-the-daemon-holds',
  CONTROL_PLANE_DATA_DIR: join(root, 'data'),
  CONTROL_PLANE_DATABASE_URL: databaseUrl,
  CONTROL_PLANE_AGENT_PORT: '0',
  CONTROL_PLANE_AGENT_ADAPTER: 'command',
  CONTROL_PLANE_AGENT_SANDBOX: 'off',
  CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '3600',
  CONTROL_PLANE_COMMAND: `exec sh -e "${root}/scripts/$CONTROL_PLANE_TASK_PUBLIC_ID.sh"`,
};

const run = (program, ...args) => execFileSync(program, args, { env, cwd: root, encoding: 'utf8' });
const git = (...args) => run('git', '-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args);

function write(path, text) {
  fs.mkdirSync(dirname(join(root, path)), { recursive: true });
  fs.writeFileSync(join(root, path), text, { mode: 0o600 });
}

async function until(look) {
  for (let round = 0; round < 1200; round++, await sleep(50)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`Never true: ${look}`);
}

async function start(...args) {
  const child = spawn(process.execPath, [main, ...args], {
    env,
    cwd: root,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  process.on('exit', () => child.kill('SIGKILL'));
  const url = await until(() => /"url":"([^"]+)"[^\n]*"Listening"/.exec(log)?.[1]);
  const api = async (path, body) => {
    const headers = {
      authorization: `Bearer ${keyOf('operator')}`,
      ...(body && { 'content-type': 'application/json' }),
    };
    const response = await fetch(`${url}/api${path}`, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  return { api, stop: (signal) => (child.kill(signal), once(child, 'exit')) };
}

async function putTasksIntoEveryState() {
  const { api, stop } = await start('up', '--repo', forge);
  const ids = {};
  const add = async (publicId, script) => {
    write(`scripts/${publicId}.sh`, `cat > /dev/null; echo ${publicId} > ${publicId}.txt; ${script}`);
    const task = {
      publicId,
      title: `The ${publicId} task`,
      description: 'Größe, 大小',
      typeKey: 'coding-task',
    };
    ids[publicId] = (await api('/ext/tasks', task)).id;
  };
  const ended = (id, count = 1) =>
    until(async () => {
      const { items } = await api(`/v1/runs?taskId=${ids[id]}`);
      const over = items.filter(({ status }) => status !== 'running');
      return over.length >= count && !(await api(`/v1/tasks/${ids[id]}`)).activeClaimId;
    });
  const attempt = (id, script = '') => add(id, script).then(() => ended(id));
  const decide = async (id, verb, comment) => {
    const review = await until(
      async () => (await api(`/v1/approvals?taskId=${ids[id]}&status=pending`)).items[0],
    );
    await api(`/v1/approvals/${review.id}:${verb}`, { comment });
  };
  const startAndHang = async (id) => {
    await add(id, `echo $$ > '${root}/${id}.pid'; exec sleep 60`);
    return Number(
      await until(() => fs.existsSync(`${root}/${id}.pid`) && fs.readFileSync(`${root}/${id}.pid`, 'utf8')),
    );
  };

  await attempt('done');
  await decide('done', 'approve', 'Good');
  await until(async () => (await api(`/v1/tasks/${ids.done}`)).systemStatusCategory === 'terminal_success');
  await attempt('review');
  await attempt('reworked', 'echo more >> attempts.txt');
  await decide('reworked', 'reject', 'Once more, please');
  await ended('reworked', 2);
  await attempt('verifying');
  await attempt('held', `echo ${env.DEPLOY_TOKEN} > leak.txt; git add -A; git commit -qm Leak`);
  await attempt('blocked', 'echo Which colour? > "$CONTROL_PLANE_BLOCKED_FILE"');
  await attempt('failed', 'exit 1');
  await startAndHang('cancelled');
  await api(`/ext/tasks/${ids.cancelled}:cancel`, {});
  await ended('cancelled');

  await attempt('owed', `mv '${forge}' '${forge}.away'`);
  await decide('verifying', 'approve', 'Merge it');
  await until(async () => (await api(`/v1/tasks/${ids.verifying}`)).verification.status !== 'waiting_human');
  const agent = await startAndHang('running');
  await add('queued', '');
  const records = await recordsOf(api, ids);
  await stop('SIGKILL');
  try {
    process.kill(agent, 'SIGKILL');
  } catch {
    // It has ended with the daemon.
  }
  fs.renameSync(`${forge}.away`, forge);
  return records;
}

/** What the release itself answers about each task. */
async function recordsOf(api, ids) {
  const answers = {};
  const keep = async (path) => (answers[path] = await api(path));
  for (const id of Object.values(ids)) {
    for (const path of [`/v1/tasks/${id}`, `/v1/tasks/${id}/comments`, `/v1/approvals?taskId=${id}`])
      await keep(path);
    for (const { id: run } of (await keep(`/v1/runs?taskId=${id}`)).items) {
      await keep(`/v1/runs/${run}/checkpoints`);
      for (const artifact of (await api(`/v1/artifacts?runId=${run}`)).items)
        await keep(`/v1/artifacts/${artifact.id}`);
    }
  }
  return answers;
}

function dumpSqlite() {
  const file = new Libsql(join(root, 'data/server/control-plane.db'));
  const all = (text) => file.prepare(text).all();
  const schema = all('select type, name, sql from sqlite_master where sql is not null');
  const rows = schema
    .filter(({ type }) => type === 'table')
    .flatMap(({ name }) => {
      const values = all(`pragma table_info("${name}")`).map((column) => `quote("${column.name}")`);
      return all(`select ${values.join(" || ', ' || ")} as row from "${name}"`).map(
        ({ row }) => `insert into "${name}" values (${row})`,
      );
    });
  return [...schema.map(({ sql }) => sql), ...rows, ''].join(';\n');
}

function dumpPostgres() {
  const dump = run('pg_dump', '--inserts', '--no-owner', '--no-privileges', databaseUrl);
  return dump.replace(/^(?:--|\\|SET transaction_timeout).*\n/gm, '').replace(/\n{2,}/g, '\n');
}

/** One line for each folder, link and file. Only git's objects and indexes are not text. */
function dumpFiles() {
  const entries = ['data', 'forge'].flatMap((top) =>
    fs.readdirSync(join(root, top), { recursive: true }).map((name) => join(root, top, name)),
  );
  const lines = entries.sort().flatMap((absolute) => {
    const [path, stats] = [relative(root, absolute), fs.lstatSync(absolute)];
    if (/control-plane\.db|\.sample$/.test(path) || stats.isSocket()) return [];
    if (stats.isSymbolicLink()) return { path, link: fs.readlinkSync(absolute) };
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isDirectory()) return { path, mode };
    const bytes = fs.readFileSync(absolute);
    if (!bytes.includes(0) && Buffer.from(bytes.toString()).equals(bytes))
      return { path, mode, text: bytes.toString() };
    if (bytes.includes(root)) throw new Error(`${path} is binary, and has a path of this machine.`);
    return { path, mode, base64: bytes.toString('base64') };
  });
  return jsonLines(lines);
}

const jsonLines = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join('');

function save(name, text) {
  const bootId = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  const neutral = text
    .replaceAll(root, '{{site}}')
    .replaceAll(bootId, 'an-earlier-boot')
    .replace(new RegExp(String.raw`(?<=["'@])${hostname()}\b`, 'g'), 'host');
  fs.mkdirSync(output, { recursive: true });
  fs.writeFileSync(join(output, name), neutral);
}

for (const name of ['operator', 'runner', 'exec']) write(`data/server/${name}.key`, `${keyOf(name)}\n`);
write('home/checkout/README.md', 'Hello\n');
git('init', '-q', '--bare', '-b', 'main', forge);
for (const args of [
  ['init', '-qb', 'main'],
  ['add', '-A'],
  ['commit', '-qm', 'Start'],
  ['push', '-q', forge, 'main'],
])
  git('-C', 'home/checkout', ...args);

const answers = await putTasksIntoEveryState();
save('answers.jsonl', jsonLines(Object.entries(answers)));
save('database.sql', databaseUrl ? dumpPostgres() : dumpSqlite());
save('files.jsonl', dumpFiles());
save('written-at', `${new Date().toISOString()}\n`);
fs.rmSync(root, { recursive: true });
