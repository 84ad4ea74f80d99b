// Brings a checkout to a runnable state: installs when the lock file changed, builds when a source did.
import { execFileSync } from 'node:child_process';
import { changedAt } from './changed-at.mjs';

const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  run('npm', 'ci', '--ignore-scripts', '--include=dev');
}
run(process.execPath, 'scripts/build-if-stale.mjs');
