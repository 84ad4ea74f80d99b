import { isUrl, repositoryName } from '../../config/repository-address.js';
import type { JsonObject } from '../../protocol/common.js';
import type { NamedRepository, RunnerOffer } from '../../protocol/routing.js';
import type { Session } from '../../protocol/sessions.js';
import { readAs } from '../../validation/classes.js';
import { Flag, List, Nested, Optional, Text } from '../../validation/fields.js';
import { isData } from '../../validation/problems.js';
import { invalidRequest } from '../http/api-error.js';
import type { StoredAgent } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

class RepositoryDto implements NamedRepository {
  @Text(255, 1) name!: string;
  @Optional() @List(Text(255), 100) aliases: string[] = [];
  @Optional() @Text(2000) address: string | null = null;
}

class OfferDto implements RunnerOffer {
  @Optional() @List(Nested(RepositoryDto), 1000) repositories: RepositoryDto[] = [];
  @Optional() @Text(100) repositoryField: string | null = null;
  @Optional() @List(Text(200), 1000) models: string[] | null = null;
  @Optional() @Flag() hasAgent: boolean = true;
  @Optional() @Flag() merges: boolean = false;
  @Optional() @Flag() onlyAssigned: boolean = false;
  @Optional() @Text(100) workspaceId: string | null = null;
  @Optional() @List(Text(200), 50) taskTypes: string[] = [];
}

/** A new session's metadata, with its offer checked and complete. Fields of a newer runner are passed over. */
export function withCheckedOffer(metadata: JsonObject): JsonObject {
  const given = metadata.runnerOffer;
  if (given === undefined) return metadata;
  const known = isData(given) && Object.entries(given).filter(([name]) => name in new OfferDto());
  const { instance, problems } = readAs(OfferDto, known && Object.fromEntries(known), 'metadata.runnerOffer');
  if (problems.length > 0)
    throw invalidRequest(problems.map(({ path, message }) => ({ loc: path, message })));
  return { ...metadata, runnerOffer: instance };
}

/** Null for a runner that says nothing of itself, such as one of an earlier release. */
export function offerOf({ metadata }: Session): RunnerOffer | null {
  return (metadata.runnerOffer as RunnerOffer | undefined) ?? null;
}

/** Oldest first. */
export function liveSessions(uow: UnitOfWork, principalId?: string): Promise<Session[]> {
  return uow.sessions.all(principalId ? { activeFor: principalId } : { status: 'active' }, {
    narrow: (sessions) => sessions.where('expiresAt', '>', uow.now),
    oldestFirst: true,
  });
}

export function takesTasks({ status, revision: { spec } }: StoredAgent): boolean {
  return status === 'active' && isData(spec.executor) && spec.executor.kind !== 'skills';
}

type Catalog = Pick<RunnerOffer, 'repositories' | 'repositoryField'>;

interface StoredWorkingCopy {
  repository?: string;
  repositoryField?: string;
  repositories?: Record<string, { url: string; aliases?: string[] }>;
}

/** What an agent has by its description, for the time when none of its runners is connected. */
export function describedCatalog({ revision }: StoredAgent): Catalog {
  const { repository, repositories, repositoryField } = (revision.spec.workingCopy ??
    {}) as StoredWorkingCopy;
  const entry = (name: string, url: string, aliases: string[] = []): NamedRepository => ({
    name,
    aliases: [...aliases, repositoryName(url)].filter((alias) => alias !== name),
    address: isUrl(url) && !/^file:/i.test(url) ? url : `repo:${name}`,
  });
  return {
    repositoryField: repositoryField ?? null,
    repositories: repository
      ? [entry(repositoryName(repository), repository)]
      : Object.entries(repositories ?? {}).map(([key, { url, aliases }]) => entry(key, url, aliases ?? [])),
  };
}
