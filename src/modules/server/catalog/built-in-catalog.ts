import { Injectable, type OnModuleInit } from '@nestjs/common';
import { MERGE_SKILL } from '../../config/merge-skill.js';
import { CODING_TASK, type RegisterSkillBody, type RegisterTaskTypeBody } from '../../protocol/ext.js';
import { skillKey } from '../skills/skill-access.js';
import { Database } from '../store/database.js';
import { addSkill } from './skills.js';
import { addTaskType } from './task-types.js';

const TEXT = { type: 'string', minLength: 1 };
const COMMIT = '$.task.artifact[commit].metadata';
const IF_PUBLISHED = [`${COMMIT}.published`];

const MERGE: RegisterSkillBody = {
  ...skillKey(MERGE_SKILL.reference),
  sideEffects: 'external_write',
  riskLevel: 'medium',
  contract: {
    inputs: {
      type: 'object',
      additionalProperties: false,
      required: ['repository', 'branch', 'commit', 'target'],
      properties: {
        repository: TEXT,
        branch: TEXT,
        commit: { type: 'string', pattern: '^[0-9a-f]{7,64}$' },
        target: TEXT,
        message: { type: 'string' },
      },
    },
    outputs: { type: 'object', required: ['merged'], properties: { merged: { type: 'boolean' } } },
    timeoutSeconds: 300,
    retryPolicy: { maxAttempts: 3, backoffSeconds: 30 },
    idempotency: 'natural',
    implementation: { protocol: 'local', entrypoint: MERGE_SKILL.entrypoint },
  },
};

const TYPES: readonly RegisterTaskTypeBody[] = [
  { key: 'task', displayName: 'Task', description: 'Done as soon as a run succeeds.' },
  {
    key: CODING_TASK,
    displayName: 'Coding task',
    description: 'A person reviews the published commit, and then it is merged.',
    acceptance: [
      {
        key: 'review',
        kind: 'human',
        description: 'A person approves the commit.',
        spec: {},
        when: IF_PUBLISHED,
      },
      {
        key: 'merge',
        kind: 'deterministic',
        description: 'The approved commit is merged into its base branch.',
        when: IF_PUBLISHED,
        spec: {
          skill: MERGE_SKILL.reference,
          inputs: {
            repository: `${COMMIT}.repository`,
            branch: `${COMMIT}.branch`,
            commit: `${COMMIT}.commit`,
            target: `${COMMIT}.targetBranch`,
            message: 'Merge {$.task.publicId}: {$.task.title}',
          },
          expect: { merged: true },
        },
      },
    ],
  },
];

/** Gives a new database the task types and the skill that every installation has. */
@Injectable()
export class BuiltInCatalog implements OnModuleInit {
  constructor(private readonly database: Database) {}

  onModuleInit(): Promise<void> {
    return this.database.transact(async (uow) => {
      await uow.acquireLock('catalog');
      if (!(await uow.skills.find({ name: MERGE.name, version: MERGE.version }))) await addSkill(uow, MERGE);
      for (const type of TYPES) {
        if (!(await uow.taskTypes.newest({ key: type.key }))) await addTaskType(uow, type);
      }
    });
  }
}
