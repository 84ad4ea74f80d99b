import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { CodedError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { CallOptions } from '../../control-plane/http/api-caller.js';
import type { RunScope } from './run-scope.js';
import { type Tool, tool } from './tool.js';

const CONTENT_BYTES = 1024 * 1024;

export function readTools(
  client: ControlPlaneClient,
  scope: RunScope,
  options: CallOptions,
): Record<string, Tool> {
  const { task, run } = scope;
  const paged = { cursor: z.string().optional().describe('`nextCursor` of the page before') };
  return {
    whoami: tool('The principal, task and run that you work as.', {}, () => ({
      principalId: run.principalId,
      taskId: task.id,
      publicId: task.publicId,
      runId: run.id,
      attempt: run.attempt,
    })),
    context: tool(
      'Recalls memory about this task.',
      { query: z.string().max(2000).optional() },
      async ({ query }) => {
        const { instructions, memory, memoryStatus } = await client.tasks.context(
          { task: task.id, runId: run.id, query },
          options,
        );
        return { instructions, memory, memoryStatus };
      },
    ),
    get_task: tool('This task, with its custom fields and acceptance checks.', {}, () =>
      client.tasks.get(task.id, options),
    ),
    get_task_type: tool("This task's type.", {}, () => client.taskTypes.get(task.typeId, options)),
    get_run: tool('This run.', {}, () => client.runs.get(run.id, options)),
    get_run_context: tool("Instructions, inputs, and all attempts' checkpoints and artifacts.", {}, () =>
      client.runs.context(run.id, options),
    ),
    list_comments: tool("This task's comments, oldest first.", paged, (page) =>
      client.tasks.comments(task.id, page, options),
    ),
    list_approvals: tool("This task's approvals.", paged, (page) =>
      client.approvals.list({ ...page, taskId: task.id }, options),
    ),
    list_run_controls: tool('Control messages sent to this run.', paged, (page) =>
      client.controlMessages.list(run.id, page, options),
    ),
    list_artifacts: tool("This task's artifacts, without their content.", paged, async (page) => {
      const { items, nextCursor } = await client.artifacts.list(
        { ...page, taskId: task.id, limit: 20 },
        options,
      );
      return { items: items.map(({ content, ...rest }) => rest), nextCursor };
    }),
    get_artifact_content: tool(
      'The content of an artifact or an input of this task.',
      { artifactId: z.string() },
      ({ artifactId }) => artifactContent(client, scope, artifactId, options),
    ),
  };
}

async function artifactContent(
  client: ControlPlaneClient,
  { task, briefing, scratch }: RunScope,
  id: string,
  options: CallOptions,
): Promise<unknown> {
  const input = briefing.inputs.find((placed) => placed.input.artifactId === id);
  if (input?.file) return { file: input.file };
  const access = input ? { forTask: task.id } : {};
  const { taskId, content, contentState, uri } = await client.artifacts.get(id, access, options);
  if (!input && taskId !== task.id)
    throw new CodedError('out_of_scope', 'The artifact belongs to another task.');
  if (contentState !== 'stored') return { content, uri, contentState };

  // Beside the scratch folder and not in it, where the agent could put a link in the file's way.
  const file = join(dirname(scratch), randomUUID());
  try {
    await client.artifacts.download(id, file, { ...access, maxBytes: CONTENT_BYTES }, options);
    return { text: await readFile(file, 'utf8') };
  } finally {
    await rm(file, { force: true });
  }
}
