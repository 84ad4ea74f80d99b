import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { COMMITTER } from './git-environment.js';
import { entryAt } from './plain-file.js';

export interface GitObject {
  readonly id: string;
  /** With its header. */
  readonly bytes: Buffer;
}

export interface NewCommit {
  readonly tree: string;
  readonly parents: readonly string[];
  readonly message: string;
}

export function makeObject(type: 'blob' | 'commit' | 'tree', body: Buffer, objectFormat: string): GitObject {
  const bytes = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
  return { id: createHash(objectFormat).update(bytes).digest('hex'), bytes };
}

/** What `git commit-tree` makes, without its process. */
export function makeCommit({ tree, parents, message }: NewCommit, objectFormat: string): GitObject {
  const identity = `${COMMITTER.name} <${COMMITTER.email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const headers = [
    `tree ${tree}`,
    ...parents.map((id) => `parent ${id}`),
    `author ${identity}`,
    `committer ${identity}`,
  ];
  return makeObject('commit', Buffer.from(`${headers.join('\n')}\n\n${message.trimEnd()}\n`), objectFormat);
}

/** For an object folder in which nobody is yet looking for this object. */
export function writeLooseObject(objectsDir: string, { id, bytes }: GitObject): string {
  mkdirSync(join(objectsDir, id.slice(0, 2)), { recursive: true });
  const path = join(objectsDir, id.slice(0, 2), id.slice(2));
  if (!entryAt(path)) writeFileSync(path, deflateSync(bytes, { level: 1 }), { mode: 0o444 });
  return id;
}
