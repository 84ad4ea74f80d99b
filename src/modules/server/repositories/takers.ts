import type { Routing, RunnerOffer } from '../../protocol/routing.js';
import type { Session } from '../../protocol/sessions.js';
import { findPrincipal, LOCAL_PRINCIPALS } from '../access/principals.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { lackFor } from './fit.js';
import { liveSessions, offerOf } from './offers.js';

/** The runners that would take a task or, if there are none, why not. */
export type Takers = { readonly sessions: readonly Session[] } | { readonly whyNone: string };

export async function routingOf(uow: UnitOfWork, task: StoredTask): Promise<Routing> {
  const principal = task.assigneeId ? await findPrincipal(uow, task.assigneeId) : undefined;
  return {
    repository: task[INTERNAL].repository?.name ?? null,
    agent: principal?.agentId
      ? (await uow.agents.get(principal.agentId)).key
      : (principal?.displayName ?? null),
  };
}

/** Keeps the tasks that one of the caller's runners can do. Its claim then says which runner it is. */
export async function forCallersRunners(uow: UnitOfWork, tasks: StoredTask[]): Promise<StoredTask[]> {
  const sessions = tasks.length > 0 ? await liveSessions(uow, uow.caller.id) : [];
  const offers = sessions.flatMap((session) => offerOf(session) ?? []);
  if (offers.length === 0 || offers.length < sessions.length) return tasks;
  const lacks = await Promise.all(
    tasks.map((task) => Promise.all(offers.map((offer) => lackFor(uow, task, offer)))),
  );
  return tasks.filter((_task, place) => lacks[place]?.includes(null));
}

async function nobodyConnected(uow: UnitOfWork, { publicId, assigneeId }: StoredTask): Promise<string> {
  const principal = assigneeId ? await findPrincipal(uow, assigneeId) : undefined;
  if (!principal) return `${publicId} waits for a runner, and none is connected.`;
  const agent = principal.agentId ? await uow.agents.get(principal.agentId) : undefined;
  const state = agent?.status === 'retired' ? 'is retired' : agent?.state === 'stopped' && 'is stopped';
  return `${publicId} is assigned to ${agent?.key ?? principal.displayName}, which ${state || 'has no runner connected'}. "cpa task retry ${publicId} --agent KEY" hands it to another agent.`;
}

/** Why the runner's own filter keeps the task from it, or null. */
function filteredOut(
  { publicId, assigneeId, typeKey, workspaceId }: StoredTask,
  offer: RunnerOffer,
): string | null {
  if (offer.onlyAssigned && !assigneeId)
    return `${publicId} is not assigned, and the runner takes only its own tasks. Use "cpa task retry ${publicId} --agent KEY".`;
  if (offer.taskTypes.length > 0 && !offer.taskTypes.includes(typeKey))
    return `The runner takes no task of the type ${typeKey}.`;
  if (offer.workspaceId && offer.workspaceId.toLowerCase() !== workspaceId)
    return `The runner takes only tasks of the workspace ${offer.workspaceId}.`;
  return null;
}

export async function takersOf(uow: UnitOfWork, task: StoredTask): Promise<Takers> {
  const { execution } = await uow.taskTypes.get(task.typeId);
  const connected = (await liveSessions(uow, task.assigneeId ?? undefined)).filter(
    (session) =>
      session.principalId !== LOCAL_PRINCIPALS.exec.id && (execution || offerOf(session)?.hasAgent !== false),
  );
  if (connected.length === 0) return { whyNone: await nobodyConnected(uow, task) };
  const judged = await Promise.all(
    connected.map(async (session) => {
      const offer = offerOf(session);
      return {
        session,
        filter: offer && filteredOut(task, offer),
        lack: offer && (await lackFor(uow, task, offer)),
      };
    }),
  );
  const sessions = judged.filter(({ filter, lack }) => !filter && !lack).map(({ session }) => session);
  const nearest = judged.find(({ lack }) => !lack)?.filter ?? judged[0]?.lack;
  return sessions.length > 0 ? { sessions } : { whyNone: `No connected runner takes it. ${nearest}` };
}
