/** How tasks find their runners on the built-in server. Another server stores these fields and acts on none. */
import type { JsonObject } from './common.js';
import type { TaskCommandBody } from './ext.js';

/** The custom fields in which a task names its repository and its model. */
export const REPOSITORY_FIELD = 'repository';
export const MODEL_FIELD = 'agentModel';

export interface NamedRepository {
  readonly name: string;
  readonly aliases: readonly string[];
  /** As a `commit` artifact names it: a URL, or `repo:<name>` for a folder. Null for a mirror with no remote. */
  readonly address: string | null;
}

/** What a runner says of itself, as `metadata.runnerOffer` of its session. */
export interface RunnerOffer {
  readonly repositories: readonly NamedRepository[];
  /** The custom field that its catalog reads. */
  readonly repositoryField: string | null;
  /** Those that a task may choose; null for any. */
  readonly models: readonly string[] | null;
  /** False for a runner that only executes skills. */
  readonly hasAgent: boolean;
  readonly merges: boolean;
  readonly onlyAssigned: boolean;
  readonly workspaceId: string | null;
  /** Empty means any. */
  readonly taskTypes: readonly string[];
}

/** `GET /api/ext/repositories` is a page of these. */
export interface RepositoryView extends NamedRepository {
  /** The keys of the agents that have it. */
  readonly agents: readonly string[];
  /** How many connected runners have it. */
  readonly runners: number;
}

/** `GET /api/ext/assignees` answers the agents among which a new task chooses. With none, it stays unassigned. */
export interface Assignees {
  readonly agents: readonly string[];
}

/** `POST /api/ext/tasks/{ref}:retry`. Any of these gives the task a new turn, also while it is in review. */
export interface RetryBody extends TaskCommandBody {
  /** The key of the agent that is to go on. It uses its own model, unless `model` is sent. */
  agent?: string;
  repository?: string;
  model?: string;
}

/** `GET /api/ext/tasks/{ref}/routing`. */
export interface Routing {
  readonly repository: string | null;
  /** The assignee: an agent's key, or another principal's name. */
  readonly agent: string | null;
}

const folded = (name: string): string => name.trim().normalize().toLowerCase();

/** In any letter case. One repository's name goes before another's alias. */
export function findRepository<Repository extends Omit<NamedRepository, 'address'>>(
  repositories: readonly Repository[],
  given: unknown,
): Repository | undefined {
  if (typeof given !== 'string') return undefined;
  const isIt = (name: string): boolean => folded(name) === folded(given);
  return (
    repositories.find(({ name }) => isIt(name)) ?? repositories.find(({ aliases }) => aliases.some(isIt))
  );
}

/** What a task's fields say to a runner whose catalog reads `field`. */
export function repositoryAskedFor(fields: Readonly<JsonObject>, field: string | null): unknown {
  return fields[field ?? REPOSITORY_FIELD] ?? fields[REPOSITORY_FIELD];
}

/** A name is repeated in a message only if it is plain: it could be a URL with a token. */
export function isPlainName(given: unknown): given is string {
  return typeof given === 'string' && /^[\p{L}\d._-]{1,100}$/u.test(given.trim());
}

/** Why a task cannot have this model where `allowed` are offered, or null. */
export function modelFault(model: unknown, allowed: RunnerOffer['models']): string | null {
  if (typeof model !== 'string' || !/^\w[\w.:/@+[\]-]{0,199}$/.test(model))
    return "The task's model must be a name of up to 200 characters, with no spaces.";
  if (allowed === null || allowed.includes(model)) return null;
  return allowed.length === 0
    ? `The task asks for the model ${model}, and the runner's adapter has no choice of model.`
    : `The model ${model} is not allowed. CONTROL_PLANE_AGENT_MODELS has: ${allowed.join(', ')}.`;
}
