import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { answerGit } from '../git-http.js';
import { makeFolder, removeFolder } from '../scratch.js';
import { FakeRepository } from './fake-repository.js';
import { startFront } from './front.js';
import type { RepositoryOptions, TestForge } from './test-forge.js';

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  params: Record<string, string>;
  query: Record<string, string>;
  body: any;
  /** The account that the token stands for. */
  login: string | undefined;
}

export interface Answer {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

/** Keyed as `GET /repos/{owner}/{repo}`. */
export type Routes = Record<string, (call: Call, repository: FakeRepository) => Answer | Promise<Answer>>;

export const ok = (body: unknown, status = 200): Answer => ({ status, body });
export const refusal = (status: number, message: unknown): Answer => ({ status, body: { message } });

/** One page of a list, with the link to the next. */
export function page<Item>(
  { url, query }: Call,
  items: Item[],
  present: (items: Item[]) => unknown = (all) => all,
): Answer {
  const [number, size] = [Number(query.page ?? 1), Math.min(Number(query.per_page ?? 20), 100)];
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  const headers: Answer['headers'] = items.length > number * size ? { link: `<${next}>; rel="next"` } : {};
  return { ...ok(present(items.slice((number - 1) * size, number * size))), headers };
}

/** The route for a call, whose `params` it fills. */
export function routeOf(routes: Routes, call: Call, prefix: string) {
  for (const key of Object.keys(routes)) {
    const pattern = key.replace(' ', ` ${prefix}`).replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const found = new RegExp(`^${pattern}$`).exec(`${call.method} ${call.url.pathname}`);
    if (!found) continue;
    for (const [name, value] of Object.entries(found.groups ?? {}))
      call.params[name] = decodeURIComponent(value);
    return key;
  }
  return null;
}

/** What the two fakes share: accounts, git over HTTP, and answers with an ETag. */
export async function startFakeSite(
  kind: TestForge['kind'],
  layout: { owner: string; issuePath: string; sharedNumbers: boolean },
  answerApi: (call: Call) => Promise<Answer>,
) {
  const folder = makeFolder();
  const token = `made-up-${randomBytes(12).toString('hex')}`;
  const tokens = new Map([[token, 'runner']]);
  const repositories: FakeRepository[] = [];
  const violations: string[] = [];

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { method = 'GET', headers } = request;
    const url = new URL(request.url!, front.url);
    const [scheme, credential = ''] = headers.authorization?.split(' ') ?? [];
    const login = tokens.get(scheme === 'Basic' ? atob(credential).split(':')[1] : credential);
    if (url.pathname.includes('.git/')) {
      if (login) return answerGit(join(folder, 'forge'), request, response);
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="forge"' }).end();
    }
    const sent = await text(request);
    const query = Object.fromEntries(url.searchParams);
    const answer = await answerApi({
      method,
      url,
      headers,
      login,
      params: {},
      query,
      body: sent ? JSON.parse(sent) : undefined,
    });
    const isText = typeof answer.body === 'string';
    const body = isText ? (answer.body as string) : (JSON.stringify(answer.body) ?? '');
    const etag = `W/"${createHash('sha1').update(body).digest('hex')}"`;
    if (answer.status === 200 && headers['if-none-match'] === etag)
      return void response.writeHead(304, { etag, ...answer.headers }).end();
    const type = isText ? 'text/plain' : 'application/json';
    response.writeHead(answer.status, { 'content-type': type, etag, ...answer.headers }).end(body);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      if (!request.destroyed || request.complete)
        violations.push(`${request.method} ${request.url}: ${error.stack}`);
      response.destroy();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const front = await startFront((server.address() as AddressInfo).port);

  return {
    kind,
    bot: 'runner',
    token,
    tokens,
    front,
    violations,
    repositories,
    async createRepository({ files }: RepositoryOptions = {}) {
      const id = repositories.length + 1;
      repositories.push(
        new FakeRepository(folder, id, `${layout.owner}/service-${id}`, { ...layout, url: front.url }, files),
      );
      return repositories.at(-1)!;
    },
    async stop() {
      front.close();
      server.close().closeAllConnections();
      await removeFolder(folder);
    },
  } satisfies TestForge & Record<string, unknown>;
}
