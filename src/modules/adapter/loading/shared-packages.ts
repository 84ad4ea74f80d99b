import Module, { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';

/** A plugin gets the host's copy of these, wherever it lies and whatever it has installed. */
const SHARED = /^(control-plane-agent\/plugin|@nestjs\/(common|core)|reflect-metadata|rxjs)(\/|$)/;
const INSTALLED = Symbol.for('control-plane-agent.shared-packages');

type ResolveFilename = (request: string, ...rest: unknown[]) => string;

/** Done once for the process, and only when there is an outside plugin: the import hook costs a thread. */
export function sharePackages(): void {
  if (INSTALLED in globalThis) return;
  Object.assign(globalThis, { [INSTALLED]: true });
  const require = createRequire(import.meta.url);
  const host = require.resolve('control-plane-agent/package.json');

  const hook = `export const resolve = (specifier, context, next) => next(specifier,
    ${SHARED}.test(specifier) ? { ...context, parentURL: ${JSON.stringify(pathToFileURL(host))} } : context);`;
  register(`data:text/javascript,${encodeURIComponent(hook)}`);

  // Nest's tooling emits CommonJS, and on Node 20 an import hook does not see `require`.
  const loader = Module as unknown as { _resolveFilename: ResolveFilename };
  const resolveFilename = loader._resolveFilename.bind(Module);
  const hostModule = Object.assign(new Module(host), {
    filename: host,
    paths: require.resolve.paths('rxjs'),
  });
  loader._resolveFilename = (request, parent, ...rest) =>
    resolveFilename(request, SHARED.test(request) ? hostModule : parent, ...rest);
}
