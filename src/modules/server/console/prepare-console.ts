import { join } from 'node:path';
import serveFiles from '@fastify/static';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { PACKAGE_ROOT } from '../../config/version.js';

const BUILT = join(PACKAGE_ROOT, 'dist/web');

/** Serves the console's page, which holds no data and so needs no key. Call it before the application starts. */
export async function prepareConsole(app: NestFastifyApplication, folder = BUILT): Promise<void> {
  const fastify = app.getHttpAdapter().getInstance();
  // Each asset has a hash of its content in its name.
  await fastify.register(serveFiles, {
    root: join(folder, 'assets'),
    prefix: '/assets/',
    index: false,
    immutable: true,
    maxAge: '365d',
  });
  fastify.get('/', (_request, reply) => reply.sendFile('index.html', folder, { cacheControl: false }));
}
