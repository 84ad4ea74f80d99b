import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';

export type Access = 'writable' | 'readable' | 'hidden';

export const RANK: Readonly<Record<Access, number>> = { hidden: 0, readable: 1, writable: 2 };
const MOST_LINKS = 40;

export interface PathRule {
  readonly path: string;
  readonly access: Access;
  /** It cannot be swapped for a link, even where its surroundings are writable. */
  readonly fixed?: boolean;
  /** The folder that is shown at `path`, if not the path itself. */
  readonly source?: string;
  /** Readable, and where the back end can, writes go to a layer of the task's own. */
  readonly layered?: boolean;
  /** A cache, and what it holds. Writes to it stay with the task. */
  readonly cache?: 'packages' | 'programs' | 'npm';
  /** Hidden only for want of a reason to show it. */
  readonly unlisted?: boolean;
  /** Processes share it, so a link in it may have been made by one of them. */
  readonly shared?: boolean;
}

export function holds(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** Rules for those of `paths` that are set and absolute. */
export function rules(
  access: Access,
  paths: readonly (string | null | undefined)[],
  traits: Partial<PathRule> = {},
): PathRule[] {
  return paths.flatMap((path) =>
    path && isAbsolute(path) ? [{ path: resolve(path), access, ...traits }] : [],
  );
}

/** The entries of `folder` that `names` lists, separated by white space. */
export function inside(folder: string, names: string): string[] {
  return names.split(/\s+/).map((name) => join(folder, name));
}

export interface Route {
  readonly real: string;
  /** The links on the way, each with its text. */
  readonly links: readonly (readonly [string, string])[];
}

/** Where `path` leads. Its end need not exist. */
export function follow(path: string): Route {
  if (existsSync(path) && realpathSync.native(path) === path) return { real: path, links: [] };
  const links: [string, string][] = [];
  const rest = path.split('/');
  let real = '/';
  while (rest.length > 0) {
    const next = join(real, rest.shift() ?? '');
    if (links.length < MOST_LINKS && existsSync(next) && lstatSync(next).isSymbolicLink()) {
      const target = readlinkSync(next);
      links.push([next, target]);
      rest.unshift(...target.split('/'));
      if (isAbsolute(target)) real = '/';
    } else {
      real = next;
    }
  }
  return { real, links };
}

/** What one process may do with each path. The deepest rule decides, and a path under none is hidden. */
export class Policy {
  /** By real path. */
  readonly rules = new Map<string, PathRule>();
  /** The links through which shown paths are named. */
  readonly links = new Map<string, string>();

  /** Of two rules for one path, the later holds. */
  constructor(list: readonly PathRule[]) {
    const routes = list
      .filter(({ path, source }) => existsSync(source ?? path))
      .map((rule) => ({ rule, ...follow(rule.path) }));
    const shared = routes.filter(({ rule }) => rule.shared).map(({ real }) => real);
    const guards = routes.filter(({ rule }) => rule.access === 'hidden' && !rule.unlisted);
    for (const { rule, real, links } of routes) {
      const around = links.length > 0 ? guards.filter((guard) => holds(guard.real, real)) : [];
      const leadsIntoHidden = around.length > 0 && !around.some((guard) => holds(guard.rule.path, rule.path));
      const misleads = leadsIntoHidden || passesThrough(shared, links);
      if (rule.access === 'hidden' || !misleads) this.set(rule, { real, links });
    }
  }

  at(real: string): PathRule {
    const unlisted = { path: '/', access: 'hidden', unlisted: true } as const;
    return this.rules.get(real) ?? (real === '/' ? unlisted : this.at(dirname(real)));
  }

  /** Shows `path` read-only if it is not shown yet. What a rule hides on purpose is shown only with `force`. */
  show(path: string, force = false): void {
    if (!isAbsolute(path) || !existsSync(path)) return;
    const route = follow(resolve(path));
    const shared = [...this.rules.values()].filter((rule) => rule.shared).map((rule) => rule.path);
    if (passesThrough(shared, route.links)) return;
    const { access, unlisted } = this.at(route.real);
    if (access !== 'hidden') this.addLinks(route);
    else if (unlisted || force) this.set({ path, access: 'readable' }, route);
  }

  /** Makes `path` read-only if it is writable. */
  protect(path: string): void {
    if (!existsSync(path)) return;
    const route = follow(path);
    if (this.at(route.real).access === 'writable') this.set({ path, access: 'readable' }, route);
  }

  /** Hides `path` and all below it, whatever other rules say. */
  seal(path: string): void {
    if (!existsSync(path)) return;
    const { real } = follow(path);
    for (const known of this.rules.keys()) if (holds(real, known)) this.rules.delete(known);
    this.rules.set(real, { path: real, access: 'hidden' });
  }

  private set(rule: PathRule, route: Route): void {
    this.rules.set(route.real, { ...rule, path: route.real });
    if (rule.access !== 'hidden' || rule.unlisted) this.addLinks(route);
  }

  private addLinks({ links }: Route): void {
    for (const [link, target] of links) this.links.set(link, target);
  }
}

function passesThrough(folders: readonly string[], links: Route['links']): boolean {
  return links.some(([link]) => folders.some((folder) => holds(folder, link)));
}
