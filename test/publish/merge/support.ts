import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { onTestFinished } from 'vitest';
import { SharedModule } from '../../../src/modules/host/context.js';
import type { RepositorySource } from '../../../src/modules/config/profile.js';
import { MergeSkill } from '../../../src/modules/publish/merge/merge-skill.js';
import { MergeModule } from '../../../src/modules/publish/merge/merge.module.js';
import { testCore } from '../../support/core.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** The merge skill of a runner that has `source` as its one repository. */
export async function mergeSkill(
  folder: string,
  source: RepositorySource,
  { publish = true, env = {} } = {},
) {
  const repositories = [{ key: null, aliases: [], source, directory: 'service', baseRef: 'HEAD', publish }];
  class Root {}
  Module({
    imports: [SharedModule.forRoot(testCore(folder, env)), MergeModule],
  })(Root);
  const context = await NestFactory.createApplicationContext(Root, { logger: false, abortOnError: false });
  onTestFinished(() => context.close());
  return (inputs: Record<string, unknown>) =>
    context
      .get(MergeSkill)
      .merge(
        { repository: 'repo:service', branch: 'task/T-1', target: 'main', ...inputs },
        repositories,
        new AbortController().signal,
      );
}

/** A forge whose `task/T-1` holds one commit that awaits its merge. */
export function forgeWithTask(folder = scratch()) {
  const forge = createForge(folder);
  const commitOn = (branch: string, files: Record<string, string | null>) => {
    const exists = git(forge.checkout, 'branch', '--list', branch) !== '';
    git(forge.checkout, 'switch', '-q', ...(exists ? [] : ['-c']), branch);
    const commit = forge.commit(files);
    git(forge.checkout, 'switch', '-q', 'main');
    return commit;
  };
  const hook = (name: string, script: string) =>
    writeFileSync(join(forge.path, 'hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const commit = commitOn('task/T-1', { 'README.md': 'Hello, task\n', 'new.txt': 'new\n' });
  return { folder, forge, commit, commitOn, hook, main: () => forge.git('rev-parse', 'main') };
}
