// Brings a checkout to a runnable state: installs when the lock file changed, builds when a source did.
import { execFileSync } from 'node:child_process';
import { changedAt } from './changed-at.mjs';

const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  npm('ci', '--ignore-scripts', '--include=dev');
}
// `nest build` alone renews the code and not the console, so both count.
const builtAt = Math.min(changedAt('dist/main.js'), changedAt('dist/web/index.html'));
if (builtAt < Math.max(changedAt('src'), changedAt('web'))) {
  npm('run', '--silent', 'build');
}
