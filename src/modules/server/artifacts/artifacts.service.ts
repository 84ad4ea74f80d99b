import { Injectable } from '@nestjs/common';
import type { Artifact, ArtifactBody, ArtifactQuery } from '../../protocol/artifacts.js';
import type { Page } from '../../protocol/common.js';
import { demandHolder } from '../access/permissions.js';
import { unprocessable } from '../http/api-error.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { addArtifact, withContent } from './artifacts.js';
import { useUpload } from './uploads.js';

async function taskOf(
  uow: UnitOfWork,
  { task: reference, runId, supersedesArtifactId }: ArtifactBody,
): Promise<StoredTask | undefined> {
  const run = runId ? await uow.runs.get(runId) : undefined;
  if (run) demandHolder(uow.caller, run.principalId, 'run_holder_mismatch');
  const key = reference ?? run?.taskId;
  const task = key === undefined ? undefined : await uow.tasks.get(taskKey(key));
  const superseded = supersedesArtifactId ? await uow.artifacts.get(supersedesArtifactId) : undefined;
  if ([run, superseded].some((part) => part && part.taskId !== (task?.id ?? null))) {
    throw unprocessable(
      'artifact_mismatch',
      "The run and the superseded artifact must belong to the artifact's task.",
    );
  }
  return task;
}

/** Records and lists artifacts. */
@Injectable()
export class ArtifactsService {
  async create(uow: UnitOfWork, body: ArtifactBody): Promise<Artifact> {
    const { contentRef } = body;
    if (contentRef != null && (body.uri != null || body.content)) {
      throw unprocessable('invalid_artifact_content', 'contentRef excludes uri and content.');
    }
    const task = await taskOf(uow, body);
    return addArtifact(uow, task, body, contentRef == null ? undefined : await useUpload(uow, contentRef));
  }

  async list(uow: UnitOfWork, filter: ArtifactQuery): Promise<Page<Artifact>> {
    const { runId, taskId, workspaceId, type } = filter;
    const page = await uow.artifacts.page({ runId, taskId, workspaceId, type }, filter, {
      extraBytes: (artifact) => artifact[INTERNAL].inlineBytes,
    });
    const items: Artifact[] = [];
    for (const artifact of page.items) items.push(await withContent(uow, artifact));
    return { ...page, items };
  }
}
