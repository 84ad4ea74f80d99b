import { messageOf, SettingsError } from '../../errors/errors.js';
import type { Checkout } from './checkout.js';
import type { Detector } from './toolchain.js';

interface Manifest {
  readonly packageManager?: unknown;
  readonly workspaces?: unknown;
  readonly scripts?: Readonly<Record<string, unknown>>;
  readonly [field: string]: unknown;
}

const LOCKFILES = {
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
} as const;

type Manager = keyof typeof LOCKFILES;

/** The patches are named by their folders, so that a new one counts too. */
const SETTINGS = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  'pnpm-workspace.yaml',
  '.pnpmfile.cjs',
  'patches',
  '.yarn/patches',
];
const CHECK_SCRIPTS = ['lint', 'typecheck', 'type-check', 'check-types', 'test'];
const INSTALL_SCRIPTS = [
  'preinstall',
  'install',
  'postinstall',
  'prepublish',
  'preprepare',
  'prepare',
  'postprepare',
];
/** Install scripts that read no source. */
const HARMLESS = /^(husky( install)?|patch-package|npx only-allow \w+)( \|\| (true|exit 0))?$/;

export const detectNode: Detector = async (checkout) => {
  if (!checkout.has('package.json')) return null;
  const manifest = await readManifest(checkout, 'package.json');
  const manager = managerOf(checkout, manifest);
  const lockfile = LOCKFILES[manager].find((path) => checkout.has(path));
  const hasWorkspaces = !!manifest.workspaces || checkout.has('pnpm-workspace.yaml');
  const manifests = hasWorkspaces ? checkout.named('package.json') : ['package.json'];
  // A file among these that is not JSON is a test's fixture, and no package.
  const packages = await Promise.all(
    manifests.map((path) => readManifest(checkout, path).catch((): Manifest => ({}))),
  );
  const builds = packages.some(buildsOnInstall) || checkout.named('binding.gyp').length > 0;
  const scripts = CHECK_SCRIPTS.filter((name) => isCheck(manifest.scripts?.[name]));
  return {
    name: manager,
    setup: lockfile ? await lockedInstall(checkout, manager) : `${manager} install`,
    inputs: builds ? null : [...manifests, ...LOCKFILES[manager], ...SETTINGS],
    checks: Object.fromEntries(scripts.map((name) => [name, `${manager} run ${name}`])),
  };
};

async function readManifest(checkout: Checkout, path: string): Promise<Manifest> {
  try {
    return Object(JSON.parse(await checkout.read(path))) as Manifest;
  } catch (error) {
    throw new SettingsError(`${path} is not valid JSON: ${messageOf(error)}`);
  }
}

function managerOf(checkout: Checkout, { packageManager }: Manifest): Manager {
  const managers = Object.keys(LOCKFILES) as Manager[];
  const declared = managers.find((name) => String(packageManager).startsWith(`${name}@`));
  const locking = managers.filter((name) => LOCKFILES[name].some((path) => checkout.has(path)));
  if (!declared && locking.length > 1)
    throw new SettingsError(
      `There are lockfiles of ${locking.join(' and ')}. Delete the stale one, or set packageManager in package.json.`,
    );
  return declared ?? locking[0] ?? 'npm';
}

async function lockedInstall(checkout: Checkout, manager: Manager): Promise<string> {
  if (manager === 'npm') return 'npm ci';
  const isModernYarn = manager === 'yarn' && /^__metadata:/m.test(await checkout.read('yarn.lock'));
  return `${manager} install ${isModernYarn ? '--immutable' : '--frozen-lockfile'}`;
}

/** A `file:` or injected dependency is copied from the sources. */
function buildsOnInstall(manifest: Manifest): boolean {
  const { scripts, dependencies, devDependencies, optionalDependencies, dependenciesMeta } = manifest;
  const commands = INSTALL_SCRIPTS.map((name) => scripts?.[name]).filter(
    (script) => typeof script === 'string',
  );
  const copies = /"file:|"injected":true/.test(
    JSON.stringify([dependencies, devDependencies, optionalDependencies, dependenciesMeta]),
  );
  return (
    copies ||
    commands.flatMap((script) => script.split('&&')).some((command) => !HARMLESS.test(command.trim()))
  );
}

/** `npm init` writes a test script that only fails. */
function isCheck(script: unknown): boolean {
  return typeof script === 'string' && !script.includes('no test specified');
}
