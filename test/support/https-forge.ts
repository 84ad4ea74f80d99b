import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { answerGit } from './git-http.js';

/** Serves the repositories of `createForge(folder)` over HTTPS with git's own backend, to those who hold a token. */
export async function startHttpsForge(folder: string) {
  const [key, certificate] = [join(folder, 'forge.key'), join(folder, 'forge.crt')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=forge';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', certificate];
  execFileSync('openssl', [...request.split(' '), ...names], { stdio: 'pipe' });

  const tokens = new Map<string, 'read' | 'write'>();
  const server = createServer(
    { key: readFileSync(key), cert: readFileSync(certificate) },
    (request, response) => {
      const token = atob(request.headers.authorization?.slice('Basic '.length) ?? '').split(':')[1];
      const access = tokens.get(token);
      if (!access) response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
      else if (access === 'read' && request.url!.includes('receive-pack')) response.writeHead(403).end();
      else void answerGit(join(folder, 'forge'), request, response);
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, certificate, tokens };
}
