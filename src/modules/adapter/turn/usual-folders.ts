import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ConfigFolder } from '../api/adapter.js';

/** These run an agent and are none, so a folder of their name is not the agent's. */
const RUNNERS =
  /^(local|config|cache|command|(ba|z|da)?sh|env|node|np[mx]|pnpm|yarn|bunx?|deno|python|pipx|uvx?|cargo|go|java|docker|aws|gcloud|az)$/;
const LOGIN = /(auth|cred|token).*\.json$/i;
/** What a CLI writes as it works, and never runs. */
const STATE =
  /session|project|histor|conversation|chat|thread|storage|todo|output|^(te?mp|logs?|debug|state)$/i;
/** It writes these too, but they may hold what it runs later. */
const DERIVED = /cache|snapshot/i;
const LARGEST_SETTING = 4 * 1024 * 1024;

/** For an adapter that declares no folders: the names of it and of its program, which most CLIs give to theirs. */
export function usualNames(adapter: string, command: string): string[] {
  const names = [adapter, basename(command)].flatMap((name) => [name, /^[a-z]*/.exec(name)?.[0] ?? '']);
  return [...new Set(names)].filter((name) => /^[a-z]/.test(name) && !RUNNERS.test(name));
}

export interface UsualFolder extends Required<Pick<ConfigFolder, 'path' | 'settings' | 'shown' | 'logins'>> {
  /** Folders of sessions and logs. */
  readonly state: readonly string[];
}

/** Sorts the entries of such a folder by their names. Null if there is none at `real`. */
export function describeFolder(path: string, real: string): UsualFolder | null {
  if (!statSync(real, { throwIfNoEntry: false })?.isDirectory()) return null;
  const entries = readdirSync(real).map((name) => ({
    name,
    stats: statSync(join(real, name), { throwIfNoEntry: false }),
  }));
  const folders = entries.filter(({ stats }) => stats?.isDirectory()).map(({ name }) => name);
  const files = entries
    .filter(({ stats }) => stats?.isFile() && stats.size <= LARGEST_SETTING)
    .map(({ name }) => name);
  return {
    path,
    logins: files.filter((name) => LOGIN.test(name)),
    settings: files.filter((name) => !LOGIN.test(name) && !/\.(jsonl|log|lock|db(-\w+)?)$/.test(name)),
    shown: folders.filter((name) => !STATE.test(name) && !DERIVED.test(name)),
    state: folders.filter((name) => STATE.test(name) && !DERIVED.test(name)),
  };
}
