import {
  allPages,
  type ForgeApi,
  ForgeFailure,
  type ForgeFailureKind,
  type ForgeQuery,
  type ForgeUser,
  type Parser,
} from 'control-plane-agent/plugin';
import { z } from 'zod';

/** GitHub gives no user where the account was deleted. */
export const user = z
  .object({ id: z.number(), login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((account): ForgeUser => ({
    id: String(account?.id ?? ''),
    login: account?.login ?? 'ghost',
    bot: account?.type === 'Bot',
  }));

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

const graphqlAnswer = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional(),
});

const GRAPHQL_FAILURES: Readonly<Record<string, ForgeFailureKind>> = {
  RATE_LIMITED: 'unavailable',
  FORBIDDEN: 'forbidden',
  NOT_FOUND: 'not_found',
};

/** GitHub's REST and GraphQL APIs, for one repository. */
export class RepositoryApi {
  readonly prefix: string;
  readonly owner: string;
  readonly name: string;

  constructor(
    readonly api: ForgeApi,
    path: string,
  ) {
    [this.owner = '', this.name = ''] = path.split('/');
    this.prefix = `/repos/${encodeURIComponent(this.owner)}/${encodeURIComponent(this.name)}`;
  }

  async get<Value>(path: string, answer: Parser<Value>): Promise<Value> {
    return answer.parse((await this.api.request('GET', this.prefix + path)).body);
  }

  pages(path: string, query: ForgeQuery = {}): AsyncIterable<unknown> {
    return this.api.pages(this.prefix + path, { ...query, per_page: 100 });
  }

  list<Item>(path: string, item: z.ZodType<Item>, query?: ForgeQuery): Promise<Item[]> {
    return allPages(this.pages(path, query), z.array(item));
  }

  /** The address is `/graphql` on GitHub's API host, and `/api/graphql` on Enterprise Server. */
  async graphql(query: string, variables: object): Promise<unknown> {
    const { body } = await this.api.request('POST', '/../graphql', { body: { query, variables } });
    const { data, errors: [error] = [] } = graphqlAnswer.parse(body);
    if (error) throw new ForgeFailure(GRAPHQL_FAILURES[error.type ?? ''] ?? 'refused', error.message);
    return data;
  }
}
