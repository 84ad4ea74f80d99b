import type { Checkout } from './checkout.js';
import type { Detector, Toolchain } from './toolchain.js';

const REQUIREMENTS =
  /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(base|dev|tests?))\.txt$/;
const ANY_REQUIREMENTS = /(requirements|constraints).*\.(txt|in)$/;
/** Their editable install is a pointer to the sources. Any other back end compiles them, or lists their packages. */
const POINTING_BACKEND =
  /^\s*build-backend\s*=\s*["'](hatchling|flit_core|uv_build|poetry\.core|pdm\.backend)/m;
const EXTRAS = 'project.optional-dependencies';
const TOOLS = { ruff: 'ruff check', pytest: 'pytest' };

export const detectPython: Detector = async (checkout) =>
  checkout.has('uv.lock') ? withUv(checkout) : withPip(checkout);

async function withUv(checkout: Checkout): Promise<Toolchain> {
  const projects = checkout.named('pyproject.toml');
  const texts = await Promise.all(projects.map((path) => checkout.read(path)));
  const lock = await checkout.read('uv.lock');
  const builds = texts.some(buildsOnInstall) || /^source = \{ (directory|path) =/m.test(lock);
  const project = await checkout.read('pyproject.toml');
  const extra = testingList(project, EXTRAS);
  // The group `dev` is installed anyway.
  const group = testingList(project, 'dependency-groups', 'tests?|testing');
  return {
    name: 'uv',
    setup: `uv sync --locked${extra ? ` --extra ${extra}` : ''}${group ? ` --group ${group}` : ''}`,
    inputs: builds ? null : [...projects, 'uv.lock', 'uv.toml', '.python-version'],
    checks: checksFor((tool) => lock.includes(`name = "${tool}"`), 'uv run --no-sync '),
  };
}

async function withPip(checkout: Checkout): Promise<Toolchain | null> {
  const files = checkout.matching(REQUIREMENTS);
  const project = await checkout.read('pyproject.toml');
  if (files.length === 0 && !/^\[(project|build-system)\]/m.test(project) && !checkout.has('setup.py'))
    return null;
  const listed = (await Promise.all(files.map((path) => checkout.read(path)))).join('\n');
  const extra = testingList(project, EXTRAS);
  const wanted =
    files.length > 0 ? files.map((path) => `-r ${path}`).join(' ') : `-e '.${extra ? `[${extra}]` : ''}'`;
  const installed = files.length > 0 ? listed : extra ? tableOf(project, EXTRAS) : '';
  const installsSources = files.length === 0 || /^\s*(-e|--editable|\.|file:)/m.test(listed);
  return {
    name: 'pip',
    setup: `python3 -m venv .venv && .venv/bin/pip install ${wanted}`,
    inputs: installsSources ? null : checkout.matching(ANY_REQUIREMENTS),
    checks: checksFor((tool) => new RegExp(`(^|["'])${tool}\\b`, 'im').test(installed), '.venv/bin/'),
  };
}

/** The lines of a TOML table, or nothing. */
function tableOf(project: string, name: string): string {
  return project.split(/^(?=\[)/m).find((table) => table.startsWith(`[${name}]`)) ?? '';
}

/** The name of the table's list of dependencies for the tests. */
function testingList(project: string, table: string, names = 'dev|tests?|testing'): string | undefined {
  return new RegExp(`^(${names})\\s*=`, 'm').exec(tableOf(project, table))?.[1];
}

function buildsOnInstall(project: string): boolean {
  if (!/^\[build-system\]|^package\s*=\s*true/m.test(project)) return false;
  return (
    !POINTING_BACKEND.test(project) ||
    /^dynamic\s*=|^\[tool\.(hatch\.build.*hooks|poetry\.build)/m.test(project)
  );
}

function checksFor(isInstalled: (tool: string) => boolean, prefix: string): Record<string, string> {
  const tools = Object.entries(TOOLS).filter(([tool]) => isInstalled(tool));
  return Object.fromEntries(tools.map(([tool, command]) => [tool, prefix + command]));
}
