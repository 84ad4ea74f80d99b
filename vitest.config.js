import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { SlowFirst } from './test/support/slow-first.mjs';

const pluginApi = fileURLToPath(new URL('src/modules/adapter/api/index.ts', import.meta.url));

export default defineConfig({
  resolve: { alias: [{ find: /^control-plane-agent\/plugin$/, replacement: pluginApi }] },
  test: {
    // Tests spend their time waiting for git and other processes, so a small machine still gains from three.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    globalSetup: ['test/support/compile.ts'],
    setupFiles: ['reflect-metadata'],
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 50 } },
    // Only this process is measured, so code that tests reach through the built command counts as missed.
    coverage: {
      include: ['src/**/*.ts'],
      reporter: ['text-summary', 'html'],
      reportsDirectory: '.cache/coverage',
    },
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/integration/**'] },
      },
      {
        extends: true,
        test: {
          name: 'integration',
          include: ['test/integration/**/*.test.ts'],
          exclude: ['**/node_modules/**'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
