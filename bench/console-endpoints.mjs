// Times every read of the API, and the task commands, on a small and a large server.
// Usage: node bench/console-endpoints.mjs [rounds]
import { mkdtempSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { createRepository, fill, SIZES } from './console-data.mjs';
import { ControlPlane } from './lib/control-plane.mjs';
import { Daemon, MAIN } from './lib/daemon.mjs';
import { median, number, table } from './lib/figures.mjs';
import { progress, removeTree } from './lib/shell.mjs';

const ROUNDS = Number(process.argv[2] ?? 5);

/** Filters that match nothing, which are the slowest. */
const SEARCHES = [
  '/api/v1/tasks?q=absent',
  '/api/v1/work/available?typeKey=absent',
  '/api/v1/artifacts?type=absent',
  '/api/v1/events?types=absent',
  '/api/ext/console/tasks?q=absent',
];

const COMMANDS = ['list', 'list --state review', 'list --all', 'show ID', 'logs ID', 'add Title'];

async function time(work) {
  const taken = [];
  while (taken.length < ROUNDS) {
    const began = performance.now();
    await work();
    taken.push(performance.now() - began);
  }
  return median(taken);
}

function requiredQuery({ parameters = [] }, values) {
  const required = parameters.filter((parameter) => parameter.in === 'query' && parameter.required);
  return required.length ? `?${new URLSearchParams(required.map(({ name }) => [name, values[name]]))}` : '';
}

/** Every GET of the OpenAPI document that lists something, or reads a part of `task`. */
async function readsOf(get, task) {
  const first = async (list) => (await get(`/api/v1/${list}taskId=${task.id}`)).items[0].id;
  const [run, commit] = [await first('runs?'), await first('artifacts?type=commit&')];
  const ids = {
    tasks: task.publicId,
    runs: run,
    artifacts: commit,
    diffs: commit,
    approvals: await first('approvals?'),
  };
  const { base, files } = await get(`/api/ext/console/diffs/${commit}`);
  const values = { base, path: files[0].path, object: files[0].after };
  const { paths } = await get('/openapi.json');
  return Object.keys(paths)
    .filter((path) => paths[path].get && !/\/(me|content)$/.test(path))
    .map((path) => [
      path,
      path.replace(/([\w-]+)\/\{\w+\}/, (all, name) => (ids[name] ? `${name}/${ids[name]}` : all)) +
        requiredQuery(paths[path].get, values),
    ])
    .filter(([, address]) => !address.includes('{'));
}

async function measure(folder, size) {
  progress(`Adding ${number(size.tasks)} tasks`);
  const repository = join(folder, 'service');
  const commit = await createRepository(repository, size.lines);
  const plane = new ControlPlane(await Daemon.start(['serve', '--repo', repository], folder));
  try {
    const task = await fill(plane, size, commit);
    const get = (path) => plane.call('operator', 'GET', path);
    const results = new Map();
    for (const [name, path] of [...(await readsOf(get, task)), ...SEARCHES.map((path) => [path, path])])
      results.set(`GET ${name}`, await time(() => get(path)));
    for (const command of COMMANDS) {
      const args = [MAIN, 'task', ...command.replace('ID', task.publicId).split(' ')];
      const options = { env: plane.daemon.env, extendEnv: false };
      results.set(`cpa task ${command}`, await time(() => execa(process.execPath, args, options)));
    }
    return results;
  } finally {
    await plane.stop();
  }
}

const folder = mkdtempSync(join(tmpdir(), 'cpa-bench-'));
try {
  const small = await measure(join(folder, 'small'), SIZES[0]);
  const large = await measure(join(folder, 'large'), SIZES[1]);
  const rows = [...large]
    .sort(([, one], [, other]) => other - one)
    .map(([name, ms]) => [`\`${name}\``, number(small.get(name)), number(ms)]);
  console.log(table(['Median, ms', 'Small', 'Large'], rows));
  console.log(`\nLoad average ${number(loadavg()[0], 1)}`);
} finally {
  await removeTree(folder);
}
