import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Access, holds, type Policy, RANK } from '../path-rules.js';

export type Grants = Record<'listable' | 'readable' | 'writable', string[]>;

/** Landlock only allows. So a folder with something stricter inside it is allowed entry by entry. */
export function grantsOf(policy: Policy): Grants {
  const grants: Grants = { listable: [], readable: [], writable: [] };
  const rules = [...policy.rules.values()];
  const grant = (path: string, access: Exclude<Access, 'hidden'>): void => {
    const stricter = rules.filter(
      (rule) => holds(path, rule.path) && RANK[rule.source ? 'hidden' : rule.access] < RANK[access],
    );
    if (stricter.length === 0) return void grants[access].push(path);
    // The right to list a folder reaches all folders below it.
    const hidesFolder = stricter.some(
      (rule) => rule.source || (rule.access === 'hidden' && statSync(rule.path).isDirectory()),
    );
    if (!hidesFolder) grants.listable.push(path);
    for (const entry of entriesOf(path)) if (!policy.rules.has(entry)) grant(entry, access);
  };
  for (const { path, access, source } of rules) if (access !== 'hidden') grant(source ?? path, access);
  return grants;
}

function entriesOf(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
    return entries.map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}
