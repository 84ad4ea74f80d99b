import type { GitConfig } from './git-environment.js';

/** Git starts the filter only for files whose attributes name it, so this costs other repositories nothing. */
export const LFS_FILTER: GitConfig = [
  ['filter.lfs.process', 'git-lfs filter-process'],
  ['filter.lfs.required', 'true'],
  // Outranks a copy's `.lfsconfig`. Content comes from the mirror or from nowhere.
  ['lfs.url', 'file:///dev/null'],
];
