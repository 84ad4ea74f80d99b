import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import type { JsonObject } from '../../protocol/common.js';
import {
  findRepository,
  isPlainName,
  MODEL_FIELD,
  modelFault,
  type NamedRepository,
  REPOSITORY_FIELD,
} from '../../protocol/routing.js';
import type { TaskType } from '../../protocol/task-types.js';
import { unprocessable } from '../http/api-error.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { differ, namesOf, type TaskRepository } from './fit.js';
import { type Choices, distinct, RepositoryDirectory } from './repository-directory.js';

export interface RouteRequest {
  readonly type: TaskType;
  readonly assigneeId: string | null;
  readonly customFields: JsonObject;
  /** The task as it was before this change, or the parent of a new one. */
  readonly earlier?: StoredTask;
}

export interface Route {
  /** With the repository filled in. */
  readonly customFields: JsonObject;
  readonly repository?: TaskRepository;
}

/** The names that the request gives anew or, if it gives none, those that the task had. */
function namesIn({ customFields, earlier }: RouteRequest, fields: readonly string[]): unknown[] {
  const given = [...new Set([...fields, REPOSITORY_FIELD])].filter((field) => customFields[field] != null);
  const changed = given.filter((field) => customFields[field] !== earlier?.customFields[field]);
  const kept = earlier?.[INTERNAL].repository;
  if (changed.length === 0 && kept) return [kept.name];
  return (changed.length > 0 ? changed : given).map((field) => customFields[field]);
}

function only(repositories: readonly NamedRepository[]): NamedRepository | undefined {
  if (repositories.length <= 1) return repositories[0];
  throw unprocessable(
    'repository_required',
    `Say which repository the task is for, with --repo or the field ${REPOSITORY_FIELD}: ${namesOf(repositories)}.`,
  );
}

function matching(repositories: readonly NamedRepository[], name: unknown): NamedRepository[] {
  const best = findRepository(repositories, name);
  if (!best) return [];
  const others = repositories.filter((other) => findRepository([other], best.name) && differ(other, best));
  return [best, ...distinct(others)];
}

/** Checks a task's repository and model against what its agent, or any runner, has. */
@Injectable()
export class TaskRouting {
  constructor(
    private readonly directory: RepositoryDirectory,
    private readonly settings: Settings,
  ) {}

  async route(uow: UnitOfWork, request: RouteRequest): Promise<Route> {
    const { type, assigneeId, customFields } = request;
    // A skill has no copy and no model.
    if (type.execution) return { customFields };
    const choices = await this.directory.choices(uow, assigneeId, type.key);
    if (customFields[MODEL_FIELD] != null) this.checkModel(customFields[MODEL_FIELD], choices);

    const named: NamedRepository[] = [];
    for (const name of namesIn(request, choices.fields))
      named.push(await this.find(uow, name, request, choices));
    const found = only(named.length > 0 ? distinct(named) : choices.usual);
    if (!found) return { customFields };
    const { name, address } = found;
    const fields = [REPOSITORY_FIELD, ...choices.fields.filter((field) => customFields[field] != null)];
    return {
      repository: { name, address },
      customFields: { ...customFields, ...Object.fromEntries(fields.map((field) => [field, name])) },
    };
  }

  private async find(
    uow: UnitOfWork,
    name: unknown,
    { assigneeId, earlier }: RouteRequest,
    { usual, known, offers }: Choices,
  ): Promise<NamedRepository> {
    const tied = earlier?.[INTERNAL].repository;
    const isSame = (other: NamedRepository): boolean => !tied || tied.name !== name || !differ(other, tied);
    const lookIn = (list: readonly NamedRepository[]): NamedRepository[] =>
      matching(list.filter(isSame), name);
    let found = [usual, known].map(lookIn).find(({ length }) => length > 0);
    found ??= lookIn(await this.directory.remembered(uow, assigneeId)).slice(0, 1);
    const [first, second] = found;
    if (second) {
      const addresses = found.map(({ address }) => address).join(' and ');
      const message = `${addresses} have one name. Assign the task to an agent that has the right one.`;
      throw unprocessable('repository_ambiguous', message);
    }
    if (first) return first;
    // Before any runner has connected there is nothing to check a name against, and the task waits for one.
    if (known.length === 0 && offers.length === 0 && isPlainName(name))
      return { name: name.trim(), aliases: [], address: null };
    const shown = isPlainName(name) ? `repository ${name}` : 'such repository';
    const others = known.length > 0 ? ` Choose one of: ${namesOf(known)}.` : '';
    throw unprocessable(
      'repository_unknown',
      `${assigneeId ? "The task's agent has" : 'There is'} no ${shown}.${others}`,
    );
  }

  /** Each runner has the last word. While none is connected, the server's own setting stands in. */
  private checkModel(model: unknown, { offers }: Choices): void {
    const lists = offers.length > 0 ? offers.map(({ models }) => models) : [this.settings.agent.models];
    const allowed = lists.includes(null) ? null : [...new Set(lists.flatMap((list) => list ?? []))];
    const fault = modelFault(model, allowed);
    if (fault) throw unprocessable('model_not_allowed', fault);
  }
}
