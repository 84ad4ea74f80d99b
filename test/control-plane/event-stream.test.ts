import { describe, expect, it, onTestFinished } from 'vitest';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ControlPlaneClient } from '../../src/modules/control-plane/control-plane-client.js';
import { type scriptedServer, withIam, withKey } from './support.js';

function offerStream({ server }: Awaited<ReturnType<typeof scriptedServer>>) {
  const connections: { socket: WebSocket; url?: string; bearer?: string }[] = [];
  new WebSocketServer({ server }).on('connection', (socket, { url, headers }) =>
    connections.push({ socket, url, bearer: headers.authorization }),
  );
  return async (number: number) => {
    await expect.poll(() => connections.length).toBeGreaterThanOrEqual(number);
    return connections[number - 1];
  };
}

function watch(client: ControlPlaneClient, after?: string) {
  const cues: (string | null)[] = [];
  const stream = client.events.watch({
    after,
    types: ['task.', 'run.'],
    onEvent: (event) => cues.push(event?.type ?? null),
  });
  onTestFinished(() => stream.close());
  return { cues, stream };
}

describe('the event stream', () => {
  it('starts from now, passes over a bad frame, and resumes from the last event', async () => {
    const { client, plane } = await withKey({}, () => [200, { eventCursor: 'ec1_now' }]);
    const connection = offerStream(plane);
    const { cues } = watch(client);
    const first = await connection(1);
    first.socket.send('not JSON');
    first.socket.send(JSON.stringify({ cursor: 'ec1_next', type: 'task.created' }));
    first.socket.close(4503);
    expect([first.url, (await connection(2)).url]).toEqual(
      ['now', 'next'].map((at) => `/api/v1/events/ws?after=ec1_${at}&types=task.&types=run.`),
    );
    await expect.poll(() => cues).toEqual([null, 'task.created', null]);
  });

  it('gets a new token after 4401, and a new cursor after 4400', async () => {
    const { client, plane } = await withIam();
    const connection = offerStream(plane);
    plane.queue.push([200, { eventCursor: 'ec1_fresh' }]);
    watch(client, 'ec1_old');
    (await connection(1)).socket.close(4401);
    (await connection(2)).socket.close(4400);
    expect(await connection(3)).toMatchObject({
      bearer: 'Bearer access-control-plane-2',
      url: expect.stringContaining('after=ec1_fresh'),
    });
  });

  it('leaves the work to polling when the server has no stream', async () => {
    const { client, logged } = await withKey({}, () => [404]);
    const { cues, stream } = watch(client, 'ec1_a');
    await expect.poll(() => logged.join()).toContain('not offered');
    expect([cues, stream.connected]).toEqual([[], false]);
  });

  it('leaves the work to polling when the principal may not read events', async () => {
    const { client, plane, logged } = await withKey();
    const connection = offerStream(plane);
    watch(client, 'ec1_a');
    (await connection(1)).socket.close(4403);
    await expect.poll(() => logged.join()).toContain('not offered');
  });

  it('connects once an outage is over, and closes its socket at the end', async () => {
    const { client, plane } = await withKey({}, () => [200, { eventCursor: 'ec1_now' }]);
    const connection = offerStream(plane);
    plane.queue.push([503]);
    const { stream } = watch(client);
    const { socket } = await connection(1);
    await stream.close();
    await expect.poll(() => socket.readyState).toBe(socket.CLOSED);
  });
});
