import { RunFailure } from '../errors/failure-table.js';
import type { PoolConfig, RepositoryConfig } from './profile.js';

/** The repository that a task works in. A catalog has no default, and a task can only name its entries. */
export function selectRepository(
  { repositories, repositoryField }: PoolConfig,
  customFields: Readonly<Record<string, unknown>>,
): RepositoryConfig {
  const given = repositoryField === null ? null : customFields[repositoryField];
  const wanted = typeof given === 'string' ? given.trim().normalize().toLowerCase() : '';
  const found = repositories.find(
    ({ key, aliases }) => key === null || [key, ...aliases].some((name) => name.toLowerCase() === wanted),
  );
  if (found) return found;
  // The value is not repeated unless it is a plain name: it could be a URL with a token.
  const plain = /^[\p{L}\d._-]{1,63}$/u.test(wanted);
  const cause = plain ? `"${wanted}", which this agent does not have` : "none of this agent's repositories";
  throw new RunFailure(
    'repository_unknown',
    `The task's field ${repositoryField} names ${cause}. Set it to one of: ${repositories.map(({ key }) => key).join(', ')}.`,
  );
}
