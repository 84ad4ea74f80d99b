import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnvironment } from '../support/core.js';
import { git } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Installs the package into an empty project, and answers what its demo prints. */
async function demoFrom(folder: string, source: string) {
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"private": true}');
  await execa('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], { cwd: project });
  const installed = join(project, 'node_modules');
  expect(readdirSync(join(installed, 'control-plane-agent/dist/web'))).toContain('index.html');
  const options = { cwd: project, env: cleanEnvironment(folder), extendEnv: false };
  return JSON.parse((await execa(join(installed, '.bin/cpa'), ['demo', '--json'], options)).stdout);
}

const THREE_PUBLISHED = Array(3).fill({ run: { status: 'succeeded', output: { published: true } } });

/** The files that git would hand out, as they are now, in a repository of their own. */
function copyOfProject(folder: string) {
  const copy = join(folder, 'source');
  for (const file of git(ROOT, 'ls-files', '-z').split('\0').filter(Boolean))
    cpSync(join(ROOT, file), join(copy, file));
  git(copy, 'init', '-q', '-b', 'main');
  git(copy, 'add', '-A');
  git(copy, 'commit', '-q', '-m', 'Copy');
  return copy;
}

test('installed from npm pack, the demo passes', async () => {
  const folder = scratch();
  // Packing may build, and other tests are running from this checkout's build. The next test builds from nothing.
  const source = copyOfProject(folder);
  cpSync(join(ROOT, 'dist'), join(source, 'dist'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: source });
  expect((await demoFrom(folder, join(folder, stdout.split('\n').at(-1)!))).runs).toMatchObject(
    THREE_PUBLISHED,
  );
});

test('installed from a git URL, the demo passes', { timeout: 600_000 }, async () => {
  const folder = scratch();
  expect((await demoFrom(folder, `git+${pathToFileURL(copyOfProject(folder))}`)).runs).toMatchObject(
    THREE_PUBLISHED,
  );
});
