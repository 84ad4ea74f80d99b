import { join } from 'node:path';
import Database from 'libsql';
import { warmDaemon } from '../contenders/daemon.mjs';
import { Arena } from '../lib/arena.mjs';
import { ControlPlane } from '../lib/control-plane.mjs';
import { median, number, spread, times, verdict } from '../lib/figures.mjs';
import { moveBase, timeTask } from './rounds.mjs';

const BRANCHES = 10_000;
const TASKS = 100_000;
const WARM_UP = 3;
const ROUNDS = 15;
const COPIED_TABLES = ['tasks', 'claims', 'runs', 'artifacts'];

/** The same task on a new installation and on one with a long past, in turns. */
export async function measureHistory(folder, source) {
  const arenas = ['young', 'old', 'unpruned'].map((name) => Arena.create(join(folder, name), source));
  const [young, old, unpruned] = await Promise.all(arenas);
  for (const { forge } of [old, unpruned]) await forge.addBranches(BRANCHES);
  const server = await serverWithPast(join(folder, 'past'));
  const sides = [
    { arena: young, runner: await warmDaemon(young), taken: [] },
    { arena: old, runner: await warmDaemon(old, { server }), taken: [] },
    { arena: unpruned, runner: await warmDaemon(unpruned), taken: [] },
  ];
  await old.forge.removeBranches();
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const { arena, runner, taken } of round % 2 ? sides : sides.toReversed()) {
      await moveBase(arena);
      const { pickedUp, started, handedIn } = await timeTask(arena, runner);
      if (round >= WARM_UP) taken.push(pickedUp - started + handedIn);
    }
  }
  await Promise.all(sides.map(({ runner }) => runner.stop()));
  const [without, withPast, onForge] = sides.map(({ taken }) => taken);
  const ratio = median(withPast) / median(without);
  return [
    [
      `Task created to handed in, with ${number(BRANCHES)} task branches in the mirror and ${number(TASKS)} finished tasks`,
      `${spread(withPast)} ms; ${spread(without)} ms with none: ${times(ratio)}`,
      'no growth (within 10%)',
      verdict(ratio <= 1.1),
    ],
    [
      'The same, with those branches on the forge too',
      `${spread(onForge)} ms: ${times(median(onForge) / median(without))}`,
      '',
      '',
    ],
  ];
}

/** Has the daemon finish one task, and copies that task's rows, each time with new ids. */
async function serverWithPast(folder) {
  const first = await ControlPlane.serve(folder);
  await first.call(
    'operator',
    'POST',
    '/api/ext/tasks',
    JSON.stringify({ publicId: 'PAST', title: 'Finished long ago' }),
  );
  const runner = await warmDaemon(await Arena.create(join(folder, 'arena')), { server: first });
  await runner.daemon.logged('Run succeeded', 'PAST');
  await runner.stop();

  const database = new Database(join(first.daemon.dataDir, 'server', 'control-plane.db'));
  const ids = COPIED_TABLES.flatMap((table) =>
    database
      .prepare(`select id from ${table}`)
      .all()
      .map(({ id }) => id),
  );
  const renamed = (column) =>
    ids.reduce(
      (sql, id) => `replace(${sql}, '${id}', printf('%08x', n) || '${id.slice(8)}')`,
      `replace("${column}", 'PAST', 'PAST-' || n)`,
    );
  database.exec('pragma synchronous = off; pragma cache_size = -200000');
  for (const table of COPIED_TABLES) {
    const columns = database
      .prepare(`pragma table_info(${table})`)
      .all()
      .filter(({ name }) => name !== 'serial');
    const values = columns.map(({ name, type }) => (/text/i.test(type) ? renamed(name) : `"${name}"`));
    const only = table === 'artifacts' ? "where type = 'commit'" : '';
    database.exec(`with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${TASKS - 1}),
      original as materialized (select * from ${table} ${only})
      insert into ${table} (${columns.map(({ name }) => `"${name}"`)}) select ${values} from copies, original`);
  }
  database.exec('pragma wal_checkpoint(truncate)');
  database.close();
  return ControlPlane.serve(folder);
}
