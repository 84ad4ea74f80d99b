import { Injectable } from '@nestjs/common';
import {
  findRepository,
  type NamedRepository,
  type RepositoryView,
  type RunnerOffer,
} from '../../protocol/routing.js';
import type { StoredAgent } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { differ } from './fit.js';
import { describedCatalog, liveSessions, offerOf, takesTasks } from './offers.js';

/** A runner that is down keeps its repositories' names known for so many sessions. */
const PAST_SESSIONS = 200;

/** A connected runner, or an agent that has none and is known by its description. */
interface Taker extends Pick<RunnerOffer, 'repositories' | 'repositoryField'> {
  readonly principalId: string;
  readonly agent: StoredAgent | undefined;
  /** Set for a connected runner. */
  readonly offer?: RunnerOffer;
}

/** What a task can choose among, given its assignee. */
export interface Choices {
  /** Those that are in use now. If it is one, a task need not name it. */
  readonly usual: readonly NamedRepository[];
  /** All that it may name. */
  readonly known: readonly NamedRepository[];
  /** The custom fields that catalogs read. */
  readonly fields: readonly string[];
  /** Of the connected runners that could take it. */
  readonly offers: readonly RunnerOffer[];
}

export function distinct(repositories: readonly NamedRepository[]): NamedRepository[] {
  return repositories.filter(
    (one, place) =>
      !repositories.slice(0, place).some((other) => findRepository([other], one.name) && !differ(one, other)),
  );
}

async function takersOf(uow: UnitOfWork): Promise<Taker[]> {
  const [sessions, agents] = await Promise.all([
    liveSessions(uow),
    uow.agents.all({}, { oldestFirst: true }),
  ]);
  const connected = sessions.flatMap((session) => {
    const { principalId } = session;
    const offer = offerOf(session);
    const agent = agents.find((each) => each.principalId === principalId);
    return offer?.hasAgent && agent?.status !== 'retired' ? { ...offer, offer, principalId, agent } : [];
  });
  const described = agents
    .filter((agent) => takesTasks(agent) && !connected.some((taker) => taker.agent === agent))
    .map((agent) => ({ ...describedCatalog(agent), principalId: agent.principalId, agent }));
  return [...connected, ...described];
}

const repositoriesOf = (takers: readonly Pick<Taker, 'repositories'>[]): NamedRepository[] =>
  takers.flatMap(({ repositories }) => repositories);

/** By name, so that a list does not depend on which runner connected first. */
const keysOf = (takers: readonly Taker[]): string[] =>
  [...new Set(takers.flatMap(({ agent }) => agent?.key ?? []))].sort();

/** Knows the repositories, and who has which: from `--repo`, from Agent descriptions and from runners' sessions. */
@Injectable()
export class RepositoryDirectory {
  private readonly configured: NamedRepository[] = [];
  private starting = Promise.resolve();

  /** For a server whose own runners start after it. Answers the function to call once they have. */
  expectRunners(): () => void {
    let release!: () => void;
    this.starting = new Promise((resolve) => (release = resolve));
    return release;
  }

  /** Before this, `assignees` would miss the agents of the server's own process. */
  runnersStarted(): Promise<void> {
    return this.starting;
  }

  /** Those that this server was started with. */
  configure(repositories: readonly NamedRepository[]): void {
    this.configured.push(...repositories);
  }

  async list(uow: UnitOfWork): Promise<RepositoryView[]> {
    const takers = await takersOf(uow);
    return distinct([...repositoriesOf(takers), ...this.configured]).map((repository) => {
      const having = takers.filter(({ repositories }) => {
        const found = findRepository(repositories, repository.name);
        return found && !differ(found, repository);
      });
      return { ...repository, agents: keysOf(having), runners: having.filter(({ offer }) => offer).length };
    });
  }

  /** The keys of the agents to which a new task could go. None, if it is better left to a runner with no description. */
  async assignees(uow: UnitOfWork, repository?: string): Promise<string[]> {
    const all = await takersOf(uow);
    const having = all.filter(({ repositories }) => findRepository(repositories, repository));
    // An agent with no `workingCopy` tells of the repositories of `--repo` only once it has connected.
    const open = all.filter(({ repositories, offer }) => repository && !offer && repositories.length === 0);
    const takers = [having, open].find(({ length }) => length > 0) ?? all;
    const connected = (having.length > 0 ? having : all).filter(({ offer }) => offer);
    const isForPlainRunner = connected.length > 0 && connected.every(({ agent }) => !agent);
    return isForPlainRunner ? [] : keysOf(takers);
  }

  async choices(uow: UnitOfWork, assigneeId: string | null, typeKey: string): Promise<Choices> {
    const all = await takersOf(uow);
    const own = all.filter(({ principalId }) => principalId === assigneeId);
    const takers = own.length > 0 ? own : all;
    const connected = takers.flatMap(({ offer }) => offer ?? []);
    const offers = connected.filter(
      ({ onlyAssigned, taskTypes }) =>
        (own.length > 0 || !onlyAssigned) && (taskTypes.length === 0 || taskTypes.includes(typeKey)),
    );
    const fields = [...new Set(takers.flatMap(({ repositoryField }) => repositoryField ?? []))];
    const had = repositoriesOf(takers);
    if (own.length > 0) {
      // An agent with no `workingCopy` gets the repositories of the `cpa up` that runs it.
      const isOpen = had.length === 0 && connected.length === 0;
      return { usual: distinct(had), known: isOpen ? this.configured : had, fields, offers };
    }
    const inUse = offers.length > 0 ? repositoriesOf(offers) : repositoriesOf(connected);
    const needsNone = offers.length > 0 && inUse.length === 0;
    const usual = needsNone ? [] : distinct([...inUse, ...this.configured]);
    return { usual, known: [...had, ...this.configured], fields, offers };
  }

  /** Those of runners that are not connected now, newest first. */
  async remembered(uow: UnitOfWork, assigneeId: string | null): Promise<NamedRepository[]> {
    const sessions = await uow.sessions.all({}, { limit: PAST_SESSIONS });
    const ended = sessions.filter(
      ({ status, principalId }) => status !== 'active' && [null, principalId].includes(assigneeId),
    );
    return distinct(repositoriesOf(ended.flatMap((session) => offerOf(session) ?? [])));
  }
}
