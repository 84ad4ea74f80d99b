import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { Page, PageQuery } from '../../protocol/common.js';
import { notFound } from '../http/api-error.js';
import { cursorAt, limitOf, positionOf } from './paging.js';
import { INTERNAL, type Records } from './records.js';
import { COLUMNS, type Columns, type RecordRow, type Schema, type Sql } from './schema.js';

const FULL_PAGE_BYTES = 8 * 1024 * 1024;

type Row = { serial: number; record: string; internal: string | null };
type Values = Record<string, unknown>;
/** Kysely cannot resolve a table whose name is a type parameter, so the shared code sees no column types. */
type Untyped = Record<string, Values>;
type UntypedSelect = SelectQueryBuilder<Untyped, string, Row>;

export type Select<Name extends keyof Records> = SelectQueryBuilder<Schema, Name, Row>;

/** Columns that must be equal; `undefined` is passed over. Only the first uses its index, so put the rarest first. */
export type Match<Name extends keyof Records> = Partial<Columns<Name>>;

export interface Selection<Name extends keyof Records> {
  /** Further conditions. An order given here goes before the order of insertion. */
  readonly narrow?: (query: Select<Name>) => Select<Name>;
  /** Newest first unless set. */
  readonly oldestFirst?: boolean;
  readonly limit?: number;
  /** Bytes that the caller will add to a record. A page ends early rather than grow too large. */
  readonly extraBytes?: (item: Records[Name]) => number;
}

function parse<Item>({ record, internal }: Pick<RecordRow, 'record' | 'internal'>): Item {
  const item = JSON.parse(record) as Item & { [INTERNAL]?: unknown };
  if (internal !== null) item[INTERNAL] = JSON.parse(internal);
  return item;
}

/** Reads and writes the records of one table. */
export class Table<Name extends keyof Records> {
  private readonly sql: Kysely<Untyped>;

  constructor(
    connection: Sql,
    private readonly locksRows: boolean,
    private readonly name: Name,
    /** What a message calls one record. */
    private readonly noun: string,
  ) {
    this.sql = connection as unknown as Kysely<Untyped>;
  }

  /** By id or by a unique column. */
  async find(key: string | Match<Name>): Promise<Records[Name] | undefined> {
    const row = await this.select(key).executeTakeFirst();
    return row && parse(row);
  }

  async get(key: string | Match<Name>): Promise<Records[Name]> {
    return (await this.find(key)) ?? this.missing(key);
  }

  /** Like `get`, and no other transaction can lock or change the record until this one ends. */
  async lock(key: string | Match<Name>): Promise<Records[Name]> {
    const query = this.select(key);
    const row = await (this.locksRows ? query.forUpdate() : query).executeTakeFirst();
    return row ? parse(row) : this.missing(key);
  }

  /** `item` as it is now that the lock which guards it is held. */
  async reread(item: Records[Name]): Promise<Records[Name]> {
    return this.locksRows ? this.get(item.id) : item;
  }

  async newest(match: Match<Name>): Promise<Records[Name] | undefined> {
    return (await this.all(match, { limit: 1 }))[0];
  }

  async all(match: Match<Name>, selection: Selection<Name> = {}): Promise<Records[Name][]> {
    return (await this.list(match, selection).execute()).map((row) => parse(row));
  }

  /** Each record with its place in the table, from which a cursor can be made. */
  async placed(match: Match<Name>, selection: Selection<Name>): Promise<[number, Records[Name]][]> {
    return (await this.list(match, selection).execute()).map((row) => [row.serial, parse(row)]);
  }

  async withIds(ids: readonly string[]): Promise<Records[Name][]> {
    if (ids.length === 0) return [];
    return (await this.select({}).where('id', 'in', ids).execute()).map((row) => parse(row));
  }

  async page(
    match: Match<Name>,
    page: PageQuery,
    selection: Selection<Name> = {},
  ): Promise<Page<Records[Name]>> {
    const limit = limitOf(page);
    let query = this.list(match, { ...selection, limit: limit + 1 });
    if (page.cursor !== undefined) {
      query = query.where('serial', selection.oldestFirst ? '>' : '<', positionOf(this.name, page.cursor));
    }
    const rows = await query.execute();
    const items: Records[Name][] = [];
    let bytes = 0;
    for (const row of rows.slice(0, limit)) {
      const item = parse<Records[Name]>(row);
      items.push(item);
      bytes += row.record.length + (selection.extraBytes?.(item) ?? 0);
      if (bytes > FULL_PAGE_BYTES) break;
    }
    const last = rows.length > items.length ? rows[items.length - 1] : undefined;
    return { items, nextCursor: last ? cursorAt(this.name, last.serial) : null };
  }

  async insert(item: Records[Name]): Promise<Records[Name]> {
    await this.sql
      .insertInto<string>(this.name)
      .values({ id: item.id, ...this.columns(item), ...this.body(item) })
      .execute();
    return item;
  }

  /** `item` must be the stored record, read under its lock. Only the columns that change are written. */
  async update(item: Records[Name], changes: Partial<Records[Name]>): Promise<Records[Name]> {
    const next = { ...item, ...changes };
    const before = this.columns(item);
    const changed = Object.entries(this.columns(next)).filter(([column, value]) => before[column] !== value);
    await this.sql
      .updateTable<string>(this.name)
      .set({ ...Object.fromEntries(changed), ...this.body(next) })
      .where('id', '=', item.id)
      .execute();
    return next;
  }

  private select(key: string | Match<Name>): UntypedSelect {
    const match = typeof key === 'string' ? { id: key.toLowerCase() } : key;
    const all = this.sql.selectFrom<string>(this.name).select(['serial', 'internal', 'record']);
    return Object.entries(match)
      .filter(([, value]) => value !== undefined)
      .reduce(
        (query, [column, value], place) => {
          // SQLite has no statistics here, and might walk a large index while a small one would do.
          const unindexed = place > 0 && typeof value === 'string' && !this.locksRows;
          return query.where(unindexed ? sql`+${sql.ref(column)}` : sql.ref(column), '=', value);
        },
        all as unknown as UntypedSelect,
      );
  }

  private list(match: Match<Name>, { narrow, oldestFirst, limit }: Selection<Name>): UntypedSelect {
    const matching = this.select(match);
    const narrowed = narrow ? (narrow(matching) as unknown as UntypedSelect) : matching;
    const ordered = narrowed.orderBy('serial', oldestFirst ? 'asc' : 'desc');
    // A bound limit would make SQLite prepare the statement again on each run.
    return limit === undefined ? ordered : ordered.limit(sql.lit(limit));
  }

  private columns(item: Records[Name]): Values {
    return (COLUMNS[this.name] as (item: Records[Name]) => Values)(item);
  }

  private body(item: Records[Name]): Values {
    return {
      internal: INTERNAL in item ? JSON.stringify(item[INTERNAL]) : null,
      record: JSON.stringify(item),
    };
  }

  private missing(key: string | Match<Name>): never {
    throw notFound(this.noun, typeof key === 'string' ? key : Object.values(key).join('@'));
  }
}
