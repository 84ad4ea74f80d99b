import type { FieldProblem } from '../../validation/problems.js';
import { folderProblems, NEIGHBOURS_NEED_SUPERPROJECT, refProblems, tidyFolder } from '../pool-rules.js';
import { holdsCredentials, isUrl, repositoryName, urlFault } from '../repository-address.js';
import { RepositoryCatalog, type SingleRepository, type WorkingCopy } from './working-copy.js';

const ROOT = 'spec.workingCopy';

/** The rules of a `workingCopy` that span fields or belong to git. */
export function workingCopyProblems(copy: WorkingCopy): FieldProblem[] {
  return copy instanceof RepositoryCatalog ? catalogProblems(copy) : singleProblems(copy);
}

function singleProblems({
  repository,
  directory,
  baseRef,
  neighbours,
  superproject,
}: SingleRepository): FieldProblem[] {
  const unpinned = neighbours.size > 0 && !superproject;
  return [
    ...addressProblems(`${ROOT}.repository`, repository),
    ...[...neighbours].flatMap(([path, address]) => addressProblems(`${ROOT}.neighbours.${path}`, address)),
    ...(superproject ? addressProblems(`${ROOT}.superproject`, superproject) : []),
    ...(unpinned
      ? [{ path: `${ROOT}.superproject`, message: `is missing: ${NEIGHBOURS_NEED_SUPERPROJECT}` }]
      : []),
    ...refProblems(`${ROOT}.baseRef`, baseRef),
    ...folderProblems([
      { source: `${ROOT}.directory`, path: tidyFolder(directory ?? repositoryName(repository)) },
      ...[...neighbours.keys()].map((path) => ({ source: `${ROOT}.neighbours`, path: tidyFolder(path) })),
    ]),
  ];
}

function catalogProblems({ repositories, superproject }: RepositoryCatalog): FieldProblem[] {
  const entries = [...repositories].map(([key, entry]) => ({
    ...entry,
    key,
    at: `${ROOT}.repositories.${key}`,
    directory: tidyFolder(entry.directory ?? key),
  }));
  const problems = entries.flatMap(({ at, key, url, baseRef, directory }) => [
    ...addressProblems(`${at}.url`, url),
    ...refProblems(`${at}.baseRef`, baseRef),
    ...(directory !== key && repositories.has(directory)
      ? [{ path: `${at}.directory`, message: "is another entry's key. Choose another folder" }]
      : []),
  ]);
  if (superproject && !repositories.has(superproject)) {
    problems.push({ path: `${ROOT}.superproject`, message: 'must be the key of one of the repositories' });
  }
  return [
    ...problems,
    ...folderProblems(entries.map(({ at, directory }) => ({ source: `${at}.directory`, path: directory }))),
    ...clashes(
      'address',
      entries.map(({ at, url }) => [`${at}.url`, url.replace(/\/*(\.git)?\/*$/, '')]),
    ),
    ...clashes(
      'name',
      entries.flatMap(({ at, key, aliases }) => [key, ...aliases].map((name) => [at, name] as const)),
    ),
  ];
}

/** Values that two owners share, whatever the letter case. */
function clashes(noun: string, claims: readonly (readonly [owner: string, value: string])[]): FieldProblem[] {
  const owners = new Map<string, string>();
  return claims.flatMap(([path, value]) => {
    const owner = owners.get(value.toLowerCase()) ?? path;
    owners.set(value.toLowerCase(), owner);
    return owner === path ? [] : { path, message: `shares its ${noun} with ${owner}. Each must be unique` };
  });
}

function addressProblems(path: string, address: string): FieldProblem[] {
  const message = addressFault(address);
  return message ? [{ path, message }] : [];
}

function addressFault(address: string): string | null {
  if (!isUrl(address)) return /^~?\//.test(address) ? null : 'must be a URL or an absolute path';
  if (holdsCredentials(address) || /[?#]/.test(address)) {
    return 'must hold no credentials, query or fragment. Give the token to the runner as FORGE_TOKEN';
  }
  return urlFault(address);
}
