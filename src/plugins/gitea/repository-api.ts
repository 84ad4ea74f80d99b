import {
  allPages,
  type ForgeApi,
  type ForgeQuery,
  type ForgeUser,
  type Parser,
} from 'control-plane-agent/plugin';
import { z } from 'zod';

/** Gitea's own accounts, such as that of Actions, have negative ids. */
export const user = z
  .object({ id: z.number(), login: z.string() })
  .nullish()
  .transform((account): ForgeUser => ({
    id: String(account?.id ?? ''),
    login: account?.login ?? 'ghost',
    bot: (account?.id ?? 0) < 0,
  }));

/** Gitea writes some empty lists as null. */
export const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

/** Gitea's API, for one repository. */
export class RepositoryApi {
  readonly prefix: string;
  private knownPageSize: number | undefined;

  constructor(
    readonly api: ForgeApi,
    path: string,
  ) {
    this.prefix = `/repos/${path.split('/').map(encodeURIComponent).join('/')}`;
  }

  async get<Value>(path: string, answer: Parser<Value>, query?: ForgeQuery): Promise<Value> {
    return answer.parse((await this.api.request('GET', this.prefix + path, { query })).body);
  }

  /** Some lists come without a `Link` header, so this asks for pages until one is short. */
  async *pages(path: string, query: ForgeQuery = {}): AsyncIterable<unknown> {
    const limit = await this.pageSize();
    for (let page = 1; ; page++) {
      const items = await this.get(path, listOf(z.unknown()), { ...query, page, limit });
      yield items;
      if (items.length !== limit) return;
    }
  }

  list<Item>(path: string, item: z.ZodType<Item>, query?: ForgeQuery): Promise<Item[]> {
    return allPages(this.pages(path, query), z.array(item));
  }

  private async pageSize(): Promise<number> {
    const settings = z.object({ max_response_items: z.number() });
    return (this.knownPageSize ??= settings.parse(
      (await this.api.request('GET', '/settings/api')).body,
    ).max_response_items);
  }
}
