import type { Artifact, ArtifactBody } from '../../protocol/artifacts.js';
import { sizeOf } from '../http/json.js';
import { INTERNAL, type StoredArtifact, type StoredTask, type Upload } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export async function addArtifact(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  body: Omit<ArtifactBody, 'task' | 'contentRef'>,
  upload?: Upload,
): Promise<Artifact> {
  const content = body.content ?? null;
  const artifact = await uow.artifacts.insert({
    ...uow.identity(),
    workspaceId: body.workspaceId ?? task?.workspaceId ?? null,
    taskId: task?.id ?? null,
    runId: body.runId ?? null,
    createdByPrincipalId: uow.caller.id,
    type: body.type,
    name: body.name,
    uri: body.uri ?? null,
    supersedesArtifactId: body.supersedesArtifactId ?? null,
    metadata: body.metadata ?? {},
    contentState: upload ? 'stored' : 'none',
    sizeBytes: upload?.digest?.sizeBytes ?? null,
    mediaType: upload?.mediaType ?? null,
    sha256: upload?.digest?.sha256 ?? null,
    typeVersion: null,
    createdAt: uow.now,
    [INTERNAL]: { uploadId: upload?.id ?? null, inlineBytes: content ? sizeOf(content) : 0 },
  });
  if (content) await uow.artifactBodies.insert({ id: artifact.id, content });
  uow.emitFor(task, 'artifact.created', artifact, { type: artifact.type, runId: artifact.runId });
  return { ...artifact, content };
}

export async function withContent(uow: UnitOfWork, artifact: StoredArtifact): Promise<Artifact> {
  const body = artifact[INTERNAL].inlineBytes > 0 ? await uow.artifactBodies.find(artifact.id) : undefined;
  return { ...artifact, content: body?.content ?? null };
}
