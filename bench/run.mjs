import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError } from 'commander';
import { recordProtocol } from './contenders/protocol.mjs';
import { number, table } from './lib/figures.mjs';
import { ENVIRONMENT, git, progress, removeTree, run } from './lib/shell.mjs';
import { measureDependencies } from './measures/dependencies.mjs';
import { measureDistance } from './measures/distance.mjs';
import { measureExec } from './measures/exec.mjs';
import { measureHistory } from './measures/history.mjs';
import { measureFlood, measureIdleMemory, measureManyRuns } from './measures/memory.mjs';
import { measurePickUp } from './measures/pick-up.mjs';
import { speedTables } from './measures/speed-tables.mjs';
import { BASELINES, measureSpeed } from './measures/speed.mjs';
import { measureStartUp } from './measures/start-up.mjs';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const FURTHER = {
  dependencies: measureDependencies,
  distance: measureDistance,
  exec: measureExec,
  'pick-up': measurePickUp,
  idle: measureIdleMemory,
  'many-runs': measureManyRuns,
  flood: measureFlood,
  'start-up': measureStartUp,
  history: measureHistory,
};
const MEASURES = ['speed', 'neighbours', ...Object.keys(FURTHER)];

const someOf = (choices) => (text) => {
  const chosen = text.split(',').filter(Boolean);
  if (chosen.every((name) => choices.includes(name))) return chosen;
  throw new InvalidArgumentError(`Choose from ${choices.join(', ')}.`);
};

const atLeast = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} up.`);
};

const program = new Command('npm run bench --')
  .description('Measures the built daemon beside its baselines, and prints Markdown tables.')
  .argument('[repository...]', 'paths or URLs, smallest first; they are only read', [join(HERE, '..')])
  .option('--only <measures>', 'what to measure', someOf(MEASURES), MEASURES)
  .option(
    '--against <baselines>',
    'whom to compare with',
    someOf(Object.keys(BASELINES)),
    Object.keys(BASELINES),
  )
  .option('--rounds <count>', 'timed tasks for each contender (default: by size)', atLeast(1))
  .option('--cold <count>', 'timed first tasks with no spare (default: by size)', atLeast(0))
  .option('--batch <count>', 'tasks back to back (default: by size)', atLeast(0))
  .option(
    '--projects <repositories>',
    'npm projects with a lockfile, for the measure `dependencies`',
    (text) => text.split(','),
    [join(HERE, '..')],
  )
  .option('--beside <checkout>', 'another built checkout of the daemon to compare with', (path) =>
    resolve(path, 'dist/main.js'),
  )
  .option('--steps', "turn on the daemon's debug log, and show the time of each step")
  .option('--folder <path>', 'where to work; it decides which disk is measured', tmpdir())
  .parse();

const { only, against, steps, projects, beside, folder: parent, ...plan } = program.opts();
const [repositories] = program.processedArgs;
const options = { against, steps, projects, beside, plan };
const comparing = only.includes('speed') || only.includes('neighbours');
const needsSandcastle = (comparing && against.includes('sandcastle')) || only.includes('dependencies');
if (needsSandcastle && !existsSync(join(HERE, 'node_modules', '@ai-hero')))
  execFileSync('npm', ['ci', '--prefix', HERE, '--ignore-scripts', '--no-audit', '--no-fund'], {
    stdio: ['ignore', 2, 2],
  });

// Sandcastle starts git with this process's environment.
Object.assign(process.env, ENVIRONMENT);
const folder = realpathSync(mkdtempSync(join(parent, 'cpa-bench-')));
process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));
process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));

const print = (...blocks) => process.stdout.write(`${blocks.join('\n\n')}\n\n`);
try {
  print(await describeMachine());
  if (comparing) print(...(await compare()));
  const rows = [];
  for (const name of only.filter((name) => FURTHER[name])) {
    progress(name);
    rows.push(...(await FURTHER[name](join(folder, name), repositories[0], options)));
    await removeTree(join(folder, name));
  }
  if (rows.length > 0) print('### Further targets', table(['Measure', 'Result', 'Target', ''], rows));
  progress(`Done in ${number(process.uptime())} s.`);
} catch (error) {
  progress(error.stack);
  process.exitCode = 1;
}
process.exit();

async function compare() {
  const recording = await recordProtocol(join(folder, 'recording'));
  const cases = only.includes('speed') ? repositories.map((source) => [source, 0]) : [];
  if (only.includes('neighbours')) cases.push([repositories[(repositories.length - 1) >> 1], 2]);
  const results = [];
  for (const [source, neighbours] of cases)
    results.push(await measureSpeed(join(folder, 'speed'), source, neighbours, recording, options));
  return [
    `Every contender makes the same ${recording.calls.length} Control Plane calls for a task.`,
    ...speedTables(results),
  ];
}

async function describeMachine() {
  const fileSystem = await run('findmnt', ['--noheadings', '--output=FSTYPE', '--target', folder]);
  const sandbox = await run('bwrap', ['--ro-bind', '/', '/', '--unshare-pid', 'true']).then(
    () => 'with',
    () => 'without',
  );
  return [
    `${availableParallelism()} cores of ${cpus()[0].model}, ${number(totalmem() / 2 ** 30)} GiB, Linux ${release().split('-')[0]}, ${fileSystem}`,
    `Node ${process.versions.node}, ${(await git('.', '--version')).replace(' version', '')}, ${sandbox} bubblewrap`,
    `load average ${number(loadavg()[0], 1)} at the start.`,
  ].join('; ');
}
