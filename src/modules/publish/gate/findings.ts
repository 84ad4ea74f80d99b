/** The commits that a push would send. */
export interface Outgoing {
  /** A git dir that the agent cannot write to. */
  readonly gitDir: string;
  /** Further object folders to read from. */
  readonly alternates?: readonly string[];
  /** Further variables for git, such as `GIT_OBJECT_DIRECTORY`. */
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

/** A file that an outgoing commit adds or changes. Paths hold their bytes as Latin-1, whatever their encoding. */
export interface Change {
  readonly commit: string;
  readonly path: string;
  readonly mode: string;
  readonly object: string;
}

/** A finding that the base or the allow file may yet excuse. */
export interface Suspect extends Pick<Finding, 'kind' | 'line' | 'what'> {
  readonly commit: string;
  /** Null for the commit's own message. */
  readonly change: Change | null;
  /** The matched bytes, as Latin-1. */
  readonly secret?: string;
  /** A credential of this process, which no allow file lets through. */
  readonly own?: boolean;
  readonly inName?: boolean;
}

export const LINK_MODE = '120000';
