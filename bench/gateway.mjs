// What the model gateway adds to the time to an answer's first byte, and its memory with 32 streams. Build first.
// The provider, the gateway with its meter, and the client are three processes on loopback.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const STREAMS = 32;
const SAMPLES = 300;
const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
const bodyOf = (kilobytes) =>
  Buffer.from(JSON.stringify({ model: 'claude-sonnet-4-5', messages: ['x'.repeat(kilobytes * 1024)] }));

/** `/long` streams 50 events a second for 5 seconds. */
async function provider() {
  const server = createServer(async (asked, response) => {
    await once(asked.resume(), 'end');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(
      event({ type: 'message_start', message: { usage: { input_tokens: 9, output_tokens: 1 } } }),
    );
    for (let left = asked.url === '/long' ? 250 : 0; left > 0; left--, await sleep(20))
      response.write(event({ type: 'content_block_delta', delta: { text: 'word '.repeat(20) } }));
    response.end(event({ type: 'message_delta', usage: { output_tokens: 9 } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.send(`http://127.0.0.1:${server.address().port}`);
}

/** One gateway for each stream, as 32 runs would have. Each message is answered with the memory or the processor time used. */
async function gateways(address) {
  const from = (path) => import(`../dist/modules/${path}.js`);
  const memory = () => (globalThis.gc(), process.memoryUsage());
  const { TurnRecord } = await from('adapter/trace/turn-record');
  const bare = memory();
  const { Gateway } = await from('gateway/gateway');
  const { ProviderRoutes } = await from('gateway/provider-routes');
  const { Upstream } = await from('gateway/upstream');
  const { TurnMeter } = await from('adapter/model/turn-meter');
  const url = new URL(address);
  const upstream = new Upstream(url, new ProviderRoutes({}).to(url), new Map([['stand-in', 'key']]));
  const meters = Array.from({ length: STREAMS }, () => new TurnMeter(new TurnRecord(), undefined));
  await meters[0].expectRequests();
  const open = await Promise.all(meters.map((meter) => Gateway.open(upstream, meter)));
  process.on('message', (asked) => process.send(asked === 'memory' ? memory() : process.cpuUsage()));
  process.send({ urls: open.map((gateway) => gateway.url), bare, idle: memory() });
}

async function measure() {
  const start = async (...args) => {
    const child = fork(fileURLToPath(import.meta.url), args, { execArgv: ['--expose-gc'] });
    process.on('exit', () => child.kill());
    return [child, (await once(child, 'message'))[0]];
  };
  const [, direct] = await start('provider');
  const [daemon, { urls, bare, idle }] = await start('gateways', direct);
  const ask = async (what) => (daemon.send(what), (await once(daemon, 'message'))[0]);
  const processorMs = () => ask('time').then(({ user, system }) => (user + system) / 1000);
  const agent = new Agent({ keepAlive: true });
  const firstByteMs = async (url, body) => {
    const began = performance.now();
    const sent = request(url, { method: 'POST', agent, headers: { 'x-api-key': 'stand-in' } }).end(body);
    const [answer] = await once(sent, 'response');
    if (answer.statusCode !== 200) throw new Error(`${url} answered ${answer.statusCode}.`);
    const ended = once(answer, 'end');
    await once(answer, 'data');
    const took = performance.now() - began;
    await ended;
    return took;
  };

  const body = bodyOf(400);
  const streaming = Promise.all(urls.map((url) => firstByteMs(`${url}/long`, body)));
  await sleep(3000);
  const busy = await ask('memory');
  await streaming;
  const grown = (now, before) => ({
    residentMb: +((now.rss - before.rss) / 2 ** 20).toFixed(1),
    liveMb: +((now.heapUsed + now.external - before.heapUsed - before.external) / 2 ** 20).toFixed(1),
  });
  console.table({
    'loaded, with the prices': grown(idle, bare),
    [`more for ${STREAMS} streams, with requests of 400 KB`]: grown(busy, idle),
  });

  const rows = {};
  for (const kilobytes of [20, 400]) {
    const [sent, straight, through] = [bodyOf(kilobytes), [], []];
    const before = await processorMs();
    for (let sample = 0; sample < SAMPLES; sample++) {
      straight.push(await firstByteMs(direct, sent));
      through.push(await firstByteMs(urls[0], sent));
    }
    const at = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];
    const added = (share) => +(at(through, share) - at(straight, share)).toFixed(2);
    rows[`request of ${kilobytes} KB`] = {
      added10thMs: added(0.1),
      addedMedianMs: added(0.5),
      added95thMs: added(0.95),
      processorMs: +(((await processorMs()) - before) / SAMPLES).toFixed(2),
    };
  }
  console.table(rows);
  process.exit();
}

const [role = 'measure', ...given] = process.argv.slice(2);
await { provider, gateways, measure }[role](...given);
