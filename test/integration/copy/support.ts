import type { Site } from '../../pitfalls/support/site.js';
import { git } from '../../support/repositories.js';

export const runnerFile = (setup?: string, check?: string) => ({
  '.agents/runner.yaml': JSON.stringify({
    version: 1,
    setup,
    checks: check && [{ name: 'check', run: check }],
  }),
});

/** A task on a base branch of its own, which has these files too. `commit` adds to that branch. */
export function onBranch(site: Site, files: Record<string, string>, pins: Record<string, string> = {}) {
  const { checkout, commit } = site.forge;
  const base = `base-${git(checkout, 'branch', '--list', 'base-*').match(/base-/g)?.length ?? 0}`;
  git(checkout, 'checkout', '-q', '-f', '-b', base, 'main');
  git(checkout, 'clean', '-fdq');
  commit(files, pins);
  return { task: site.task(undefined, { customFields: { baseBranch: base } }), base, commit };
}
