import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { apiAnswers } from './api-answers.mjs';

const run = (tool, ...args) => execFileSync(`node_modules/.bin/${tool}`, args, { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
run('nest', 'build');
await import('./bundle.mjs');
run('vite', 'build', 'web');
writeFileSync('dist/api-answers.json', apiAnswers());
chmodSync('dist/main.js', 0o755);
