/** What the console reads under `/api/ext/console/diffs`. The browser's code imports these types too. */

export interface ChangedFile {
  path: string;
  /** The earlier path of a renamed file. */
  from: string | null;
  change: 'added' | 'deleted' | 'modified' | 'renamed';
  /** The new git mode, when it changed or is not that of a regular file. */
  mode: string | null;
  /** The ids of its contents; null where it is absent. */
  before: string | null;
  after: string | null;
  additions: number;
  deletions: number;
  /** By its name: a lock file, or the output of a tool. */
  generated: boolean;
  /** The file's part of a unified diff, as `fileText` reads it; null when it is left out. */
  patch: string | null;
  /** A file that is `over_limit` can be asked for alone. */
  leftOut: 'binary' | 'over_limit' | null;
}

export interface Diff {
  base: string;
  commit: string;
  files: ChangedFile[];
  /** Changed files beyond the limit of the list. */
  unlistedFiles: number;
  /** Of all files, listed or not. */
  additions: number;
  deletions: number;
  /** The forge did not answer, so the merge base is that of the last fetch. */
  stale: boolean;
}

export interface FileContent {
  bytes: number;
  base64: string;
}
