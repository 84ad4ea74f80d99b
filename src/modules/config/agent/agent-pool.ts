import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { poolFolders } from '../folders.js';
import { tidyFolder } from '../pool-rules.js';
import type { PoolConfig, RepositoryConfig, RepositorySource } from '../profile.js';
import { forgeAt, isCheckout, isUrl, repositoryName } from '../repository-address.js';
import { absolutePath } from '../setting-kinds.js';
import type { Settings } from '../settings.js';
import { RepositoryCatalog, type SingleRepository, type WorkingCopy } from './working-copy.js';

type Repositories = Omit<PoolConfig, 'root' | 'mirrorsDir'>;

export function poolFromWorkingCopy(copy: WorkingCopy, settings: Settings): PoolConfig {
  return {
    ...poolFolders(settings),
    ...(copy instanceof RepositoryCatalog ? fromCatalog(copy) : fromSingle(copy)),
  };
}

function fromSingle({
  repository,
  directory,
  baseRef,
  publish,
  neighbours,
  superproject,
}: SingleRepository): Repositories {
  return {
    repositories: [
      {
        key: null,
        aliases: [],
        source: sourceOf(repository),
        directory: tidyFolder(directory ?? repositoryName(repository)),
        baseRef,
        publish,
      },
    ],
    repositoryField: null,
    neighbours: [...neighbours].map(([path, address]) => ({
      path: tidyFolder(path),
      source: sourceOf(address),
    })),
    superproject: superproject ? { source: sourceOf(superproject), ref: 'HEAD' } : null,
  };
}

function fromCatalog(catalog: RepositoryCatalog): Repositories {
  const repositories = [...catalog.repositories].map(
    ([key, { aliases, url, directory, baseRef, publish }]): RepositoryConfig => ({
      key,
      aliases,
      source: forgeAt(url),
      directory: tidyFolder(directory ?? key),
      baseRef,
      publish: publish ?? catalog.publish,
    }),
  );
  const superproject = repositories.find(({ key }) => key === catalog.superproject);
  return {
    repositories,
    repositoryField: catalog.repositoryField,
    neighbours: [],
    superproject: superproject ? { source: superproject.source, ref: superproject.baseRef } : null,
  };
}

/** A local bare repository with an `origin` is the operator's mirror of that forge. Anything else is a forge. */
function sourceOf(address: string): RepositorySource {
  const path = absolutePath(address);
  const config = join(path, 'config');
  const bare = !isUrl(address) && !isCheckout(path) && existsSync(config);
  return bare && /^\s*\[remote "origin"\]/m.test(readFileSync(config, 'utf8'))
    ? { kind: 'mirror', path, remote: 'origin' }
    : forgeAt(address);
}
