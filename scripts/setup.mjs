// Brings a checkout to a runnable state: installs when the lock file changed, builds when a source did.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const treeChangedAt = (folder) =>
  Math.max(
    changedAt(folder),
    ...readdirSync(folder, { recursive: true }).map((name) => changedAt(join(folder, name))),
  );
const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  npm('ci', '--ignore-scripts', '--include=dev');
}
if (changedAt('dist/main.js') < Math.max(...['src', 'web'].filter(existsSync).map(treeChangedAt))) {
  npm('run', '--silent', 'build');
}
