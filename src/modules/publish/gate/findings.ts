/** The commits that a push would send. */
export interface Outgoing {
  /** A git dir that the agent cannot write to. */
  readonly gitDir: string;
  /** Further variables for git, such as `GIT_OBJECT_DIRECTORY` and `GIT_ALTERNATE_OBJECT_DIRECTORIES`. */
  readonly env?: Readonly<Record<string, string>>;
  readonly head: string;
  /** Commits that the forge has already: the base, and the published task branch. */
  readonly known: readonly string[];
  /** The commit whose allow file counts. It must be one of the base branch. */
  readonly base: string;
  /** The `lfs/objects` folders that hold the content of new LFS pointers. */
  readonly lfsFolders?: readonly string[];
  readonly signal?: AbortSignal;
}

/** One reason to hold a push. It never holds the secret. */
export interface Finding {
  readonly kind: 'secret' | 'host_link' | 'oversized';
  readonly commit: string;
  /** Null for the commit's own message. */
  readonly path: string | null;
  readonly line: number | null;
  /** What was found, such as "a GitHub token". */
  readonly what: string;
}
