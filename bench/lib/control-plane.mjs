import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Daemon } from './daemon.mjs';

/** The built-in Control Plane of a `cpa serve` or a `cpa up`. */
export class ControlPlane {
  static async serve(folder, main) {
    return new ControlPlane(await Daemon.start(['serve'], folder, {}, main));
  }

  constructor(daemon) {
    const key = (name) => readFileSync(join(daemon.dataDir, 'server', `${name}.key`), 'utf8').trim();
    this.daemon = daemon;
    this.keys = { operator: key('operator'), runner: key('runner') };
    this.runnerEnv = { CONTROL_PLANE_SERVER: daemon.url, CONTROL_PLANE_API_KEY: this.keys.runner };
  }

  async call(role, method, path, body) {
    const headers = {
      authorization: `Bearer ${this.keys[role]}`,
      ...(body && { 'content-type': 'application/json', 'idempotency-key': randomUUID() }),
    };
    const url = role === 'runner' ? this.runnerEnv.CONTROL_PLANE_SERVER : this.daemon.url;
    const [response] = await once(request(`${url}${path}`, { method, headers }).end(body), 'response');
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${answer}`);
    return answer ? JSON.parse(answer) : null;
  }

  addTask(publicId) {
    return this.call(
      'operator',
      'POST',
      '/api/ext/tasks',
      JSON.stringify({ publicId, title: 'Make a small edit', typeKey: 'coding-task' }),
    );
  }

  /** By the server's clock, in milliseconds since 1970. */
  async timesOf(task) {
    const get = (path) => this.call('operator', 'GET', `/api/v1${path}`);
    const {
      items: [run, ...others],
    } = await get(`/runs?taskId=${task.id}`);
    if (others.length > 0 || run.status !== 'succeeded')
      throw new Error(`${task.publicId} was not handed in at its first attempt.`);
    const { items: events } = await get(`/events?entityId=${run.claimId}&limit=1`);
    const claimed = events[0].occurredAt;
    return {
      created: Date.parse(task.createdAt),
      claimed: Date.parse(claimed),
      handedIn: Date.parse(run.finishedAt),
    };
  }

  async skippedSetup(task) {
    const { items } = await this.call('operator', 'GET', `/api/v1/runs?taskId=${task.id}`);
    const { items: actions } = await this.call('operator', 'GET', `/api/v1/runs/${items[0].id}/actions`);
    return actions.find(({ action }) => action === 'setup.run').metadata.ahead;
  }

  stop() {
    return this.daemon.stop();
  }
}
