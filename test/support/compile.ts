import { execFileSync } from 'node:child_process';
import type { TestProject } from 'vitest/node';
import { changedAt } from '../../scripts/changed-at.mjs';

/** Many tests start the built command, so it is compiled again whenever a source is newer. */
export default function setup(project: TestProject) {
  const { root } = project.config;
  const compile = () => {
    if (changedAt(`${root}/dist/main.js`) >= changedAt(`${root}/src`)) return;
    execFileSync('node_modules/.bin/nest', ['build'], { cwd: root, stdio: 'inherit' });
    execFileSync(process.execPath, ['scripts/bundle.mjs'], { cwd: root, stdio: 'inherit' });
  };
  compile();
  project.onTestsRerun(compile);
}
