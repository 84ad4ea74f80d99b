import { createRequire } from 'node:module';

export const { version: VERSION } = createRequire(import.meta.url)('control-plane-agent/package.json') as {
  version: string;
};
