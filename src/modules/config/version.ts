import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const MANIFEST = createRequire(import.meta.url).resolve('control-plane-agent/package.json');

/** Where this package lies. Code finds its files from here, since the build joins modules into a few files. */
export const PACKAGE_ROOT = dirname(MANIFEST);
export const VERSION = (JSON.parse(readFileSync(MANIFEST, 'utf8')) as { version: string }).version;
