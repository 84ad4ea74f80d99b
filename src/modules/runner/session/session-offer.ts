import { Injectable } from '@nestjs/common';
import { SKILLS_ONLY } from '../../adapter/plugin-registry.js';
import { TaskModels } from '../../adapter/task-models.js';
import { Profile } from '../../config/profile.js';
import { RepositoryNames } from '../../mirror/repository-names.js';
import type { RunnerOffer } from '../../protocol/routing.js';
import { SkillWorkers } from '../../skills/skill-workers.js';
import { RunnerPool } from '../runner-pool.js';

const CAPABILITIES = ['resume', 'checkpoints', 'artifacts.publish'];

/** What a runner declares with its session, so that it is given only the work that it can do. */
@Injectable()
export class SessionOffer {
  constructor(
    private readonly profile: Profile,
    private readonly pool: RunnerPool,
    private readonly names: RepositoryNames,
    private readonly models: TaskModels,
    private readonly skills: SkillWorkers,
  ) {}

  capabilities(): string[] {
    return [...CAPABILITIES, ...this.skills.capabilities()];
  }

  async describe(): Promise<RunnerOffer> {
    const { work, executor } = this.profile;
    return {
      repositories: await this.names.of(this.pool.config?.repositories ?? []),
      repositoryField: this.pool.config?.repositoryField ?? null,
      models: this.models.allowed,
      hasAgent: executor.kind !== SKILLS_ONLY,
      merges: this.skills.merges(),
      onlyAssigned: work.onlyAssigned,
      workspaceId: work.workspaceId,
      taskTypes: work.taskTypes,
    };
  }
}
