import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { absolutePath } from '../../config/setting-kinds.js';
import { PACKAGE_ROOT } from '../../config/version.js';

/** `dist`, or `src` under the tests: a plugin must have the same classes as the code that loads it. */
const [CODE_FOLDER = ''] = relative(PACKAGE_ROOT, fileURLToPath(import.meta.url)).split(sep);
const BUILT_IN = join(PACKAGE_ROOT, CODE_FOLDER, 'plugins');

/** Each folder of `plugins/` is a plugin. */
export function builtInPlugins(): string[] {
  return readdirSync(BUILT_IN).map(builtInPlugin);
}

export function builtInPlugin(name: string): string {
  return join(BUILT_IN, name, 'index.js');
}

/** The module that a path or a package name stands for. */
export async function locatePlugin(specifier: string): Promise<string> {
  const isPath = /^[./~]/.test(specifier) || /\.[cm]?js$/.test(specifier);
  const candidates = [...(isPath ? [absolutePath(specifier)] : []), ...packageFolders(specifier)];
  const found = candidates.find((candidate) => existsSync(candidate));
  if (!found) {
    throw new Error(
      isPath
        ? `There is no file ${absolutePath(specifier)}.`
        : 'No such package is installed in the current folder or beside control-plane-agent.',
    );
  }
  return statSync(found).isDirectory() ? entryPoint(found) : found;
}

export async function importDefault(path: string): Promise<unknown> {
  const { default: exported } = (await import(pathToFileURL(path).href)) as {
    default?: { __esModule?: boolean; default?: unknown };
  };
  // TypeScript's CommonJS output keeps the default export one level down.
  return exported?.__esModule ? exported.default : exported;
}

function packageFolders(name: string): string[] {
  const searchedFrom = [resolve('index.js'), fileURLToPath(import.meta.url)];
  const roots = searchedFrom.flatMap((file) => createRequire(file).resolve.paths('plugin') ?? []);
  return roots.map((root) => join(root, name));
}

async function entryPoint(folder: string): Promise<string> {
  const manifest = join(folder, 'package.json');
  const pack = JSON.parse(readFileSync(manifest, 'utf8')) as { name: string; main?: string };
  const { exports } = await import('resolve.exports');
  const exported = exports(pack, '.')?.[0];
  return exported ? join(folder, exported) : createRequire(manifest).resolve(folder);
}
