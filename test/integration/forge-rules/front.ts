import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import type { Site } from '../../pitfalls/support/site.js';

/** Puts a proxy before the site's forge that can demand a token, refuse pushes, and slow or stall answers. */
export async function frontOf(site: Site) {
  if (!site.http) await site.overHttp();
  const front = {
    host: '',
    token: null as string | null,
    /** Answers with this status every request whose address has `at`. */
    refuse: null as { at: string; status: number; text?: string } | null,
    /** Passes a pack on at about 80 KB a second, or only its start. */
    pace: 'fast' as 'fast' | 'slow' | 'stall',
    passwords: new Set<string>(),
  };
  const server = createServer((request, response) => {
    const password = atob(request.headers.authorization?.slice('Basic '.length) ?? '').split(':')[1];
    if (password) front.passwords.add(password);
    const refusal = request.url!.includes(front.refuse?.at ?? '\0') ? front.refuse : null;
    const status = front.token && password !== front.token ? 401 : refusal?.status;
    if (status) {
      const headers = { 'content-type': 'text/plain', 'www-authenticate': 'Basic' };
      return void request.resume().on('end', () => response.writeHead(status, headers).end(refusal?.text));
    }
    const { method, headers } = request;
    const onward = forward(`http://${site.http.host}${request.url}`, { method, headers }, async (answer) => {
      response.writeHead(answer.statusCode!, answer.headers);
      if (front.pace === 'fast') return void answer.pipe(response);
      const body = Buffer.concat(await answer.toArray());
      for (let at = 0; at < body.length && !response.destroyed; at += 8192) {
        if (at > 0 && front.pace === 'stall') return;
        if (at > 0) await sleep(100);
        response.write(body.subarray(at, at + 8192));
      }
      response.end();
    });
    request.pipe(onward.on('error', () => response.destroy()));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  front.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  site.repo = `http://${front.host}/service.git`;
  return front;
}
