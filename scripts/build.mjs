import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

const run = (tool, ...args) => execFileSync(`node_modules/.bin/${tool}`, args, { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
// `npm run typecheck` checks the types; the build only emits.
run('tsc', '--noCheck');
run('vite', 'build', 'web');
chmodSync('dist/main.js', 0o755);
