/** Where a repository's history comes from. */
export type RepositorySource =
  /** A local repository that the operator keeps. `remote` names its forge; without one it is used as it is. */
  | { readonly kind: 'mirror'; readonly path: string; readonly remote: string | null }
  /** A URL or a path of which the runner keeps its own mirror. */
  | { readonly kind: 'forge'; readonly url: string };

export interface RepositoryConfig {
  /** The catalog key; null outside a catalog. */
  readonly key: string | null;
  readonly aliases: readonly string[];
  readonly source: RepositorySource;
  /** The copy's folder inside a task folder. */
  readonly directory: string;
  /** `HEAD` follows the forge's default branch. */
  readonly baseRef: string;
  /** Whether task branches are pushed. Always false for a mirror with no remote. */
  readonly publish: boolean;
}

export interface NeighbourConfig {
  /** The submodule's path in the superproject, which is also its folder in the task folder. */
  readonly path: string;
  /** For a mirror with no `remote`, a missing pin is fetched from whatever remotes it has. */
  readonly source: RepositorySource;
}

export interface SuperprojectConfig {
  readonly source: RepositorySource;
  readonly ref: string;
}

export interface PoolConfig {
  readonly root: string;
  readonly mirrorsDir: string;
  /** One entry, or several from which `repositoryField` picks. */
  readonly repositories: readonly RepositoryConfig[];
  /** The custom field in which a task names its repository; null when there is no choice. */
  readonly repositoryField: string | null;
  /** Empty for a catalog, where each repository's `.agents/runner.yaml` names them. */
  readonly neighbours: readonly NeighbourConfig[];
  readonly superproject: SuperprojectConfig | null;
}

export interface WorkFilter {
  readonly onlyAssigned: boolean;
  readonly workspaceId: string | null;
  readonly projectId: string | null;
  readonly includeSubprojects: boolean;
  /** Empty means any type. */
  readonly taskTypes: readonly string[];
}

export interface ExecutorConfig {
  /** The adapter's name. `skills` takes no coding tasks. */
  readonly kind: string;
  /** An Agent description's parameters; null when the adapter reads them from its variables. */
  readonly params: Readonly<Record<string, unknown>> | null;
  readonly instructions: string | null;
}

export interface SkillsConfig {
  readonly protocols: readonly string[];
  readonly local: readonly string[];
  readonly httpOrigins: readonly string[];
  readonly mcpOrigins: readonly string[];
  readonly audiences: readonly string[];
  /** 0 runs skills only while no task is being worked on. */
  readonly concurrency: number;
  readonly env: Readonly<Record<string, string>>;
  /** The names of the mounted secrets that an Agent description lists. */
  readonly secrets?: readonly string[];
}

/** What one runner works on and with. It comes from the variables or from an Agent revision, and never changes. */
export class Profile {
  declare readonly agent: { readonly key: string; readonly revisionId: string } | null;
  declare readonly work: WorkFilter;
  declare readonly executor: ExecutorConfig;
  /** Null when the adapter works in the process's own folder. */
  declare readonly pool: PoolConfig | null;
  declare readonly skills: SkillsConfig;
  /** Whether the checks of `.agents/runner.yaml` run before hand-in. */
  declare readonly checks: boolean;
  /** How long runs in flight may go on after a stop signal; null for no limit. */
  declare readonly drainSeconds: number | null;
}
