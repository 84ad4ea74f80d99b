import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Checkout } from '../../../src/modules/cli/init/checkout.js';
import { proposeRunnerFile } from '../../../src/modules/cli/init/init.js';
import { parseRunnerFile } from '../../../src/modules/config/runner-file.js';
import { cpa } from '../../support/cpa.js';
import { git, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

function checkoutWith(files: Record<string, string>) {
  const folder = join(scratch(), 'service');
  writeFiles(folder, files);
  git(folder, 'init', '-q');
  return folder;
}

async function proposed(files: Record<string, string>) {
  const { setup, setupInputs, checks } = parseRunnerFile(
    await proposeRunnerFile(await Checkout.open(checkoutWith(files))),
  );
  return { setup, inputs: setupInputs ?? [], checks: checks.map(({ name, run }) => `${name}: ${run}`) };
}

const manifest = (fields: object) => JSON.stringify({ scripts: { test: 'node --test' }, ...fields });
const UV_LOCK = '[[package]]\nname = "pytest"\n';

test.each([
  [
    {
      'package.json': `\ufeff${manifest({ scripts: { lint: 'eslint', test: 'vitest', prepare: 'husky' } })}\r\n`,
      'package-lock.json': '{}',
    },
    'npm ci',
    ['package.json', 'package-lock.json'],
    ['lint: npm run lint', 'test: npm run test'],
  ],
  [
    {
      'package.json': manifest({}),
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': '',
      'packages/a/package.json': '{}',
    },
    'pnpm install --frozen-lockfile',
    ['package.json', 'packages/a/package.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml'],
    ['test: pnpm run test'],
  ],
  [
    { 'package.json': '{}', 'yarn.lock': '# yarn lockfile v1' },
    'yarn install --frozen-lockfile',
    ['package.json', 'yarn.lock'],
    [],
  ],
  [
    { 'package.json': '{}', 'yarn.lock': '\n__metadata:\n' },
    'yarn install --immutable',
    ['package.json', 'yarn.lock'],
    [],
  ],
  [
    { 'pyproject.toml': '[build-system]\nbuild-backend = "hatchling.build"\n', 'uv.lock': UV_LOCK },
    'uv sync --locked',
    ['pyproject.toml', 'uv.lock'],
    ['pytest: uv run --no-sync pytest'],
  ],
  [
    { 'package.json': '{"scripts":{"postinstall":"patch-package"}}', 'patches/a+1.0.0.patch': '' },
    'npm install',
    ['package.json', 'patches'],
    [],
  ],
  [
    { 'pyproject.toml': '[project.optional-dependencies]\r\ntest = ["pytest"]\r\n', 'uv.lock': UV_LOCK },
    'uv sync --locked --extra test',
    ['pyproject.toml', 'uv.lock'],
    ['pytest: uv run --no-sync pytest'],
  ],
  [
    { 'pyproject.toml': '[dependency-groups]\ndev = []\ntests = ["pytest"]\n', 'uv.lock': UV_LOCK },
    'uv sync --locked --group tests',
    ['pyproject.toml', 'uv.lock'],
    ['pytest: uv run --no-sync pytest'],
  ],
  [
    {
      'pyproject.toml':
        '[project]\n[project.optional-dependencies]\ncli = []\n[dependency-groups]\ndev = ["pytest"]\n',
    },
    "python3 -m venv .venv && .venv/bin/pip install -e '.'",
    [],
    [],
  ],
  [
    { 'requirements.txt': 'flask\r\n', 'requirements-dev.txt': 'Pytest==8\r\nruff\r\n' },
    'python3 -m venv .venv && .venv/bin/pip install -r requirements-dev.txt -r requirements.txt',
    ['requirements-dev.txt', 'requirements.txt'],
    ['ruff: .venv/bin/ruff check', 'pytest: .venv/bin/pytest'],
  ],
  [
    { 'Cargo.toml': '', 'Cargo.lock': '', 'go.mod': '', 'go.sum': '' },
    'cargo fetch --locked && go mod download',
    ['Cargo.toml', 'Cargo.lock', 'go.mod', 'go.sum'],
    ['cargo-test: cargo test --workspace --locked', 'go-vet: go vet ./...', 'go-test: go test ./...'],
  ],
])('%# gives a file that the runner accepts', async (files, setup, inputs, checks) => {
  expect(await proposed(files)).toEqual({ setup, inputs, checks });
});

test.each([
  { 'package.json': manifest({ scripts: { prepare: 'husky && npm run build' } }) },
  {
    'package.json': manifest({ workspaces: ['a'] }),
    'a/package.json': manifest({ scripts: { postinstall: 'prisma generate' } }),
  },
  { 'package.json': manifest({ dependencies: { a: 'file:./a' } }) },
  { 'package.json': manifest({ optionalDependencies: { a: 'file:./a' } }) },
  { 'package.json': manifest({}), 'binding.gyp': '{}' },
  { 'pyproject.toml': '[build-system]\nbuild-backend = "maturin"\n', 'uv.lock': UV_LOCK },
  { 'requirements.txt': '-e .\n', 'go.mod': '' },
  { 'setup.py': '' },
])('no inputs are declared where installing builds the sources: %j', async (files) => {
  expect(await proposed(files)).toMatchObject({ setup: expect.any(String), inputs: [] });
});

test.each([
  [{ 'README.md': '' }, 'Found no project'],
  [{ 'package.json': '{,}' }, 'package.json is not valid JSON'],
  [{ 'package.json': '{}', 'package-lock.json': '', 'yarn.lock': '' }, 'lockfiles of npm and yarn'],
])('%j is refused with the cause', async (files, cause) => {
  await expect(proposed(files)).rejects.toThrow(cause);
});

test('the command writes the file at the top of the checkout, and never over one that is there', async () => {
  const folder = checkoutWith({ 'go.mod': '', 'cmd/main.go': '' });
  const init = () => cpa(scratch(), ['init'], {}, { cwd: join(folder, 'cmd') });
  expect((await init()).exitCode).toBe(0);
  expect(readFileSync(join(folder, '.agents/runner.yaml'), 'utf8')).toContain('setup: go mod download');
  writeFiles(folder, { '.agents/runner.yaml': 'version: 1\n' });
  expect(await init()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('exists, and is left as it is'),
  });
  expect(readFileSync(join(folder, '.agents/runner.yaml'), 'utf8')).toBe('version: 1\n');
});
