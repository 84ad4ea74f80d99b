// Builds when something that the build reads has changed. An install from git runs `prepare` twice.
import { changedAt } from './changed-at.mjs';

const INPUTS = [
  'src',
  'web',
  'scripts',
  'package.json',
  'package-lock.json',
  'nest-cli.json',
  'tsconfig.json',
  'tsconfig.build.json',
];

// `nest build` alone renews the code and not the console, so both count, as does the build's last file.
const builtAt = Math.min(...['dist/main.js', 'dist/web/index.html', 'dist/api-answers.json'].map(changedAt));
if (builtAt < Math.max(...INPUTS.map(changedAt))) await import('./build.mjs');
