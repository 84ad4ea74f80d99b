import { spawn } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** Answers with git's own HTTP backend, for the bare repositories in `root`. When `deaf`, the answer is dropped. */
export async function answerGit(
  root: string,
  request: IncomingMessage,
  response: ServerResponse,
  deaf = false,
) {
  const { pathname, search } = new URL(request.url!, 'http://forge');
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    cwd: root,
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: '.',
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'runner',
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      HTTP_GIT_PROTOCOL: request.headers['git-protocol'] as string | undefined,
    },
  });
  request.on('close', () => backend.stdin.end()).pipe(backend.stdin.on('error', () => {}));
  const output = await buffer(backend.stdout);
  if (deaf) return void response.destroy();
  const end = output.indexOf('\r\n\r\n');
  const lines = output.toString('latin1', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
}
