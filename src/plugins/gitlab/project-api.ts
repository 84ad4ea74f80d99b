import {
  allPages,
  type ForgeAnswer,
  type ForgeApi,
  type ForgeCall,
  type ForgeMethod,
  type ForgeQuery,
  type ForgeUser,
  type Parser,
} from 'control-plane-agent/plugin';
import { z } from 'zod';

/** The accounts of project and group access tokens. */
const BOT = /^(project|group)_\d+_bot/;

export const user = z
  .object({ id: z.number(), username: z.string(), bot: z.boolean().optional() })
  .nullish()
  .transform((account): ForgeUser => ({
    id: String(account?.id ?? ''),
    login: account?.username ?? 'ghost',
    bot: account?.bot ?? BOT.test(account?.username ?? ''),
  }));

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

/** GitLab's API, for one project. It goes by the project's number, since a write to a moved path is refused. */
export class ProjectApi {
  private knownId: number | undefined;

  constructor(
    readonly api: ForgeApi,
    private readonly path: string,
  ) {}

  async id(): Promise<number> {
    if (this.knownId === undefined) {
      const { body } = await this.api.request('GET', `/projects/${encodeURIComponent(this.path)}`);
      this.knownId = z.object({ id: z.number() }).parse(body).id;
    }
    return this.knownId;
  }

  async request(method: ForgeMethod, path: string, call?: ForgeCall): Promise<ForgeAnswer> {
    return this.api.request(method, `/projects/${await this.id()}${path}`, call);
  }

  async get<Value>(path: string, answer: Parser<Value>): Promise<Value> {
    return answer.parse((await this.request('GET', path)).body);
  }

  async *pages(path: string, query: ForgeQuery = {}): AsyncIterable<unknown> {
    yield* this.api.pages(`/projects/${await this.id()}${path}`, { ...query, per_page: 100 });
  }

  list<Item>(path: string, item: z.ZodType<Item>, query?: ForgeQuery): Promise<Item[]> {
    return allPages(this.pages(path, query), z.array(item));
  }
}
