import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Arena } from '../lib/arena.mjs';
import { ControlPlane } from '../lib/control-plane.mjs';
import { warmDaemon } from './daemon.mjs';

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

/** Calls that belong to no one task. The baselines are spared them. */
const BACKGROUND = /^\/api\/(ext|v1\/(work|agents|events|sessions))\b/;

/** Records, through a proxy, the Control Plane calls that the daemon makes for one task. */
export async function recordProtocol(folder) {
  const arena = await Arena.create(folder);
  const calls = [];
  const server = await ControlPlane.serve(join(folder, 'server'));
  const proxy = createServer(async (request, response) => {
    const call = { method: request.method, path: request.url, began: performance.now() };
    calls.push(call);
    call.body = (await text(request)) || undefined;
    const headers = {
      authorization: request.headers.authorization,
      ...(call.body && { 'content-type': 'application/json' }),
    };
    const answer = await fetch(`${server.daemon.url}${call.path}`, {
      method: call.method,
      body: call.body,
      headers,
    });
    call.answer = await answer.text();
    call.ended = performance.now();
    response.writeHead(answer.status, { 'content-type': 'application/json' }).end(call.answer);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');

  const env = {
    CONTROL_PLANE_SERVER: `http://127.0.0.1:${proxy.address().port}`,
    CONTROL_PLANE_AGENT_EVENTS: 'off',
    CONTROL_PLANE_AGENT_POLL: '0.5',
  };
  const runner = await warmDaemon(arena, { server, env });
  // The first task also pays for what the daemon asks only once.
  await runner.work(['FIRST']);
  const {
    tasks: [task],
  } = await runner.work(['RECORDED']);
  await runner.stop();
  proxy.close().closeAllConnections();

  const last = (ending) => calls.findLastIndex(({ path }) => path.endsWith(ending));
  const ofTask = calls
    .slice(last(':claim'), last(':succeed') + 1)
    .filter(({ path }) => !BACKGROUND.test(path));
  return { task, session: calls.find(({ path }) => path.endsWith('/sessions')), calls: ofTask };
}

/** Makes the recorded calls again, for other tasks. */
export class Replay {
  static async open(recording, controlPlane, { inARow = false } = {}) {
    const replay = new Replay(recording, controlPlane);
    replay.inARow = inARow;
    const { id } = await controlPlane.call('runner', 'POST', recording.session.path, recording.session.body);
    replay.sessionId = id;
    replay.heartbeat = setInterval(
      () => controlPlane.call('runner', 'POST', `/api/v1/sessions/${id}:heartbeat`, '{}'),
      60_000,
    );
    return replay;
  }

  constructor(recording, controlPlane) {
    this.recording = recording;
    this.controlPlane = controlPlane;
    const { calls } = recording;
    const isCheckpoint = ({ method, path }) => method === 'POST' && path.endsWith('/checkpoints');
    const opened = calls.findIndex(({ path }) => path.endsWith(':start-run')) + 1;
    const [prepared, pushed] = [calls.findIndex(isCheckpoint), calls.findLastIndex(isCheckpoint)];
    this.stages = {
      claim: calls.slice(0, opened),
      prepare: calls.slice(opened, prepared),
      work: calls.slice(prepared, pushed),
      report: calls.slice(pushed),
    };
  }

  /** A function that makes one stage's calls for `task`. Those that the daemon made at once are made at once, unless `inARow`. */
  forTask(task) {
    const { session, task: recorded } = this.recording;
    const ids = new Map([
      [recorded.id, task.id],
      [JSON.parse(session.answer).id, this.sessionId],
    ]);
    const adapt = (content) =>
      content?.replace(UUID, (id) => ids.get(id) ?? id).replaceAll(recorded.publicId, task.publicId);
    const send = async ({ method, path, body, answer }) => {
      const answered = await this.controlPlane.call('runner', method, adapt(path), adapt(body));
      if (answered?.id) ids.set(JSON.parse(answer).id, answered.id);
    };
    return (stage) => {
      const sent = [];
      for (const call of this.stages[stage]) {
        const earlier = sent
          .filter(({ ended }) => this.inARow || ended <= call.began)
          .map(({ done }) => done);
        sent.push({ ended: call.ended, done: Promise.all(earlier).then(() => send(call)) });
      }
      return Promise.all(sent.map(({ done }) => done));
    };
  }

  close() {
    clearInterval(this.heartbeat);
  }
}
