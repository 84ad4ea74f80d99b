import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { COMMITTER } from './git-environment.js';

export interface NewCommit {
  readonly tree: string;
  readonly parents: readonly string[];
  readonly message: string;
}

/** What `git commit-tree` does, without its process. For an object folder that nobody else is reading. */
export function writeLooseCommit(objectsDir: string, objectFormat: string, commit: NewCommit): string {
  const identity = `${COMMITTER.name} <${COMMITTER.email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const headers = [`tree ${commit.tree}`, ...commit.parents.map((id) => `parent ${id}`), `author ${identity}`, `committer ${identity}`];
  const body = Buffer.from(`${headers.join('\n')}\n\n${commit.message.trimEnd()}\n`);
  const object = Buffer.concat([Buffer.from(`commit ${body.length}\0`), body]);
  const id = createHash(objectFormat).update(object).digest('hex');
  mkdirSync(join(objectsDir, id.slice(0, 2)), { recursive: true });
  writeFileSync(join(objectsDir, id.slice(0, 2), id.slice(2)), deflateSync(object));
  return id;
}
