import { defineConfig } from 'vite';

export default defineConfig({
  // Relative, so that the console also works under a proxy's path prefix.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    // The content policy allows no data: address.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The libraries' "use client" means nothing without server rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: 'assets/licenses.md' },
  },
});
