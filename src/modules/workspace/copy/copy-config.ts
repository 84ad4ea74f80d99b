import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { COMMITTER, type GitConfig } from '../../git/git-environment.js';
import { LFS_FILTER } from '../../git/lfs.js';
import type { Remote } from '../../mirror/remote.js';

const ALWAYS: GitConfig = [
  ['commit.gpgSign', 'false'],
  ['core.logAllRefUpdates', 'true'],
  ['submodule.active', '.'],
  // Its cache is the one trace of a conflict that outlasts a reset or a plain commit.
  ['rerere.enabled', 'true'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

/** Git hands each fetch and push to the helper that `vcs` names, whatever the address, and this one only refuses. */
const NO_TRANSFERS: GitConfig = [
  ['remote.origin.vcs', 'runner'],
  [
    'alias.remote-runner',
    '!echo "Only the runner fetches and pushes. The origin refs are as of the start of this attempt." >&2; false',
  ],
];

/** The git settings with which a copy starts. */
@Injectable()
export class CopyConfig {
  constructor(private readonly settings: Settings) {}

  async of(forge: Remote | null, lfs: boolean): Promise<GitConfig> {
    const { name, email } = this.settings.forge.committer ?? COMMITTER;
    const address = await forge?.address();
    // Build tools read the address. A query could hold a token.
    const url = address?.origin ? address.url.replace(/[?#].*/s, '') : address?.url;
    return [
      ['user.name', name],
      ['user.email', email],
      ...ALWAYS,
      ...(url ? [['remote.origin.url', url] as const, ...NO_TRANSFERS] : []),
      ...(lfs ? LFS_FILTER : []),
    ];
  }
}
