// Joins what `nest build` has compiled into a few files, in place: Node takes longer to find and link a small
// module than to run it.
import { readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { build } from 'vite';

/** The libraries that every start loads. They are joined with all that they import, and whole, so that none is loaded twice. */
const JOINED =
  /^(@fastify\/websocket|@nestjs\/(config|platform-fastify|schedule)|class-validator|commander|execa|kysely|nestjs-pino|pino|prom-client|yaml)(\/|$)/;
/** Plugins share the host's copy of Nest. The rest is optional, or has files beside its code. */
const APART =
  /^(@nestjs\/(common|core)|reflect-metadata|rxjs|@fastify\/(static|view|multipart)|bufferutil|utf-8-validate)(\/|$)/;
const OWN = /^([./\0]|control-plane-agent\/plugin$)/;

/** To import CommonJS, Node first scans every file that it re-exports. `require` gives the same copy without that. */
const REQUIRED = /^(@nestjs\/(common|core)|rxjs)$/;

const plugins = readdirSync('dist/plugins').map((name) => `plugins/${name}/index`);
const entries = ['main', 'conformance', 'modules/adapter/api/index', ...plugins];
const dist = `${process.cwd()}/dist/`;

await build({
  configFile: false,
  logLevel: 'warn',
  publicDir: false,
  plugins: [
    {
      name: 'require',
      enforce: 'pre',
      resolveId: (id, importer) =>
        REQUIRED.test(id) ? (importer.startsWith('\0') ? false : `\0${id}.cjs`) : null,
      load: (id) => {
        const name = id.slice(1, -'.cjs'.length);
        return REQUIRED.test(name) ? `module.exports = require('${name}');` : null;
      },
    },
  ],
  ssr: { noExternal: true, resolve: { mainFields: ['es2015', 'module', 'main'] } },
  build: {
    ssr: true,
    target: 'node20',
    emptyOutDir: false,
    license: { fileName: 'chunks/LICENSES.md' },
    rolldownOptions: {
      input: Object.fromEntries(entries.map((name) => [name, `${dist}${name}.js`])),
      external: (id, importer = dist) =>
        !REQUIRED.test(id) &&
        (isBuiltin(id) || APART.test(id) || (importer.startsWith(dist) && !OWN.test(id) && !JOINED.test(id))),
      // Nest tells providers apart by class, and names them in its errors.
      output: { keepNames: true, chunkFileNames: 'chunks/[name]-[hash].js' },
    },
  },
});
