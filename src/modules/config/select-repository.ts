import { RunFailure } from '../errors/failure-table.js';
import {
  findRepository,
  isPlainName,
  type NamedRepository,
  repositoryAskedFor,
} from '../protocol/routing.js';
import type { PoolConfig, RepositoryConfig } from './profile.js';
import { repositoryName } from './repository-address.js';

function sourceAddress({ source }: RepositoryConfig): string {
  return source.kind === 'forge' ? source.url : source.path;
}

/** What tasks call a repository: its key in a catalog, or the last part of its address. */
export function nameOf(repository: RepositoryConfig): string {
  return repository.key ?? repositoryName(sourceAddress(repository));
}

export function named(repository: RepositoryConfig, address: string | null = null): NamedRepository {
  const name = nameOf(repository);
  const aliases = new Set([...repository.aliases, repositoryName(address ?? sourceAddress(repository))]);
  return { name, aliases: [...aliases].filter((alias) => alias !== name), address };
}

/** The repository that a task works in. Among several there is no default. */
export function selectRepository(
  { repositories, repositoryField }: PoolConfig,
  customFields: Readonly<Record<string, unknown>>,
): RepositoryConfig {
  const given = repositoryAskedFor(customFields, repositoryField);
  const choices = repositories.map((repository) => ({ ...named(repository), repository }));
  const found = repositoryField === null ? choices[0] : findRepository(choices, given);
  if (found) return found.repository;
  const cause = isPlainName(given)
    ? `"${given.trim().toLowerCase()}", which this agent does not have`
    : "none of this agent's repositories";
  throw new RunFailure(
    'repository_unknown',
    `The task's field ${repositoryField} names ${cause}. Set it to one of: ${repositories.map(nameOf).join(', ')}.`,
  );
}
