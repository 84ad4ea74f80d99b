import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ENVIRONMENT } from './shell.mjs';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** The address of a relay to a loopback server. Each round trip takes that much longer, a connection's first one too. */
export function delayed(url, roundTripMs) {
  return listen(
    createServer({ noDelay: true, allowHalfOpen: true }, (near) => {
      const far = connect({ host: '127.0.0.1', port: new URL(url).port, noDelay: true, allowHalfOpen: true });
      relay(near, far, roundTripMs / 2, performance.now() + roundTripMs);
      relay(far, near, roundTripMs / 2, 0);
    }),
  );
}

function relay(from, to, delayMs, notBefore) {
  let sent = Promise.resolve();
  const later = (act) => {
    const wait = Math.max(0, notBefore - performance.now()) + delayMs;
    const due = new Promise((resolve) => setTimeout(resolve, wait));
    sent = sent.then(() => due).then(act);
  };
  from.on('data', (chunk) => later(() => to.write(chunk)));
  from.on('end', () => later(() => to.end()));
  from.on('error', () => to.destroy());
}

/** Serves the bare repositories beside `path` with git's own HTTP backend. */
export function serveGit(path) {
  return listen(
    createHttpServer(async (request, response) => {
      const { pathname, search } = new URL(request.url, 'http://forge');
      const backend = spawn('git', ['http-backend'], {
        stdio: ['pipe', 'pipe', 'ignore'],
        env: {
          ...ENVIRONMENT,
          GIT_PROJECT_ROOT: dirname(path),
          GIT_HTTP_EXPORT_ALL: '1',
          GIT_PROTOCOL: request.headers['git-protocol'],
          REMOTE_USER: 'bench',
          REQUEST_METHOD: request.method,
          PATH_INFO: pathname,
          QUERY_STRING: search.slice(1),
          CONTENT_TYPE: request.headers['content-type'],
          HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        },
      });
      request.pipe(backend.stdin.on('error', () => {}));
      const output = await buffer(backend.stdout);
      const end = output.indexOf('\r\n\r\n');
      const type = /^content-type: (.*)$/im.exec(output.toString('latin1', 0, end))[1];
      response.writeHead(200, { 'content-type': type }).end(output.subarray(end + 4));
    }),
  );
}
