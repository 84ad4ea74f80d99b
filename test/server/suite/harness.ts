import { startServer, type ServerOptions } from '../../support/server.js';

/** Gives each test the variables of an empty database. */
export type NewDatabase = () => Promise<Record<string, string>>;

export type Harness = Awaited<ReturnType<typeof startHarness>>;
export type Start = (options?: ServerOptions) => Promise<Harness>;

export const COMMIT = 'a'.repeat(40);

/** Speaks plain HTTP, so that the product's client cannot hide a mistake that both sides share. */
export function callerOf(url: string, key: string) {
  const send = async (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) => {
    const response = await fetch(url + (path.startsWith('/ext/') ? '/api' : '/api/v1') + path, {
      method,
      headers: {
        authorization: `Bearer ${key}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'string' || body instanceof Buffer ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const json = text ? JSON.parse(text) : undefined;
    const { status } = response;
    return {
      status,
      headers: response.headers,
      body: json,
      outcome: `${status} ${json?.error?.code ?? ''}`.trim(),
    };
  };
  const ok = async (...call: Parameters<typeof send>) => {
    const { status, body } = await send(...call);
    if (status >= 300) throw new Error(`${call[0]} ${call[1]}: ${status} ${JSON.stringify(body)}`);
    return body;
  };
  const post = (path: string, body: unknown = {}) => ok('POST', path, body);
  const session = (body = {}) => post('/sessions', { clientName: 'test', ...body });
  return {
    send,
    post,
    session,
    get: (path: string) => ok('GET', path),
    items: async (path: string) => (await ok('GET', path)).items,
    /** The status and the error code of a POST. */
    tries: async (path: string, body: unknown = {}) => (await send('POST', path, body)).outcome,
    async patch(task: { id: string }, body: object) {
      const { version } = await ok('GET', `/tasks/${task.id}`);
      return send('PATCH', `/tasks/${task.id}`, body, { 'if-match': `"task-${version}"` });
    },
    /** Opens a session, claims the task and starts a run. */
    async begin(task: { id: string }, body = {}) {
      const { id: sessionId } = await session();
      const claim = await post(`/tasks/${task.id}:claim`, { sessionId });
      const fence = { claimId: claim.id, fencingToken: claim.fencingToken };
      return {
        sessionId,
        claim,
        fence,
        run: await post(`/tasks/${task.id}:start-run`, { ...fence, ...body }),
      };
    },
  };
}

/** A second server on PostgreSQL. Two on one SQLite file would block each other's thread, so there it is the first. */
export async function twinOf(first: Harness, start: Start): Promise<Harness> {
  return first.env.CONTROL_PLANE_DATABASE_URL ? start({ env: first.env }) : first;
}

export async function startHarness(newDatabase: NewDatabase, options: ServerOptions = {}) {
  const env = options.env ?? (await newDatabase());
  const server = await startServer({ ...options, env });
  const operator = callerOf(server.url, server.keys.operator);
  const runner = callerOf(server.url, server.keys.runner);
  const publish = (task: { publicId: string }, runId: string, metadata = {}) =>
    runner.post('/artifacts', {
      type: 'commit',
      name: 'commit',
      runId,
      metadata: {
        repository: 'repo:app',
        branch: `task/${task.publicId}`,
        commit: COMMIT,
        targetBranch: 'main',
        published: true,
        ...metadata,
      },
    });
  return {
    server,
    env,
    operator,
    runner,
    exec: callerOf(server.url, server.keys.exec),
    advance: server.advance,
    publish,
    task: (body = {}) => operator.post('/tasks', { title: 'A task', ...body }),
    read: (task: { id: string }) => operator.get(`/tasks/${task.id}`),
    offered: async (query = '') =>
      (await runner.items(`/work/available${query}`)).map(({ title }: any) => title),
    /** A whole run that publishes a commit. */
    async handIn(task: { id: string; publicId: string }, metadata = {}) {
      const { run } = await runner.begin(task);
      const commit = await publish(task, run.id, metadata);
      return { commit, ...(await runner.post(`/runs/${run.id}:succeed`)) };
    },
  };
}
