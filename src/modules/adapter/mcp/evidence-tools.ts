import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';
import { z } from 'zod';
import { CodedError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { CallOptions } from '../../control-plane/http/api-caller.js';
import { readAgentFile } from '../turn/agent-files.js';
import type { RunScope } from './run-scope.js';
import { type Tool, tool } from './tool.js';

const FILE_BYTES = 10 * 1024 * 1024;

/** The runner and the server act on these, so only they may write them. */
const RESERVED = {
  checkpoint: /^(execution|runner|publish)\b|^(stall|usage)$|\.session$/,
  action: /^(tool|setup|checks)\.|\.turn$/,
  artifact: /^(commit|report|transcript|verification|skill_result)$/,
};

const id = z.uuid().optional();
const data = z.record(z.string(), z.unknown()).optional();

/** Lower case and plain, so that no name can pass for a reserved one. */
function ownName(of: keyof typeof RESERVED): z.ZodType<string> {
  return z
    .string()
    .regex(/^[a-z0-9][a-z0-9_./-]{0,99}$/)
    .refine(
      (name) => !RESERVED[of].test(name),
      `This name of ${of} is reserved for the runner. Choose another.`,
    );
}

export function evidenceTools(
  client: ControlPlaneClient,
  scope: RunScope,
  options: CallOptions,
): Record<string, Tool> {
  const { task, run, blocked } = scope;
  const block = (reason: string): string => {
    blocked.raise(reason);
    return 'The task goes to a person when this turn ends. End it now.';
  };
  const artifact = {
    type: ownName('artifact'),
    name: z.string().min(1).max(500),
    uri: z.string().max(2000).optional(),
    content: data,
    metadata: data,
    file: z
      .string()
      .optional()
      .describe('A file in the working copy, of up to 10 MiB, in place of uri and content'),
    mediaType: z
      .string()
      .regex(/^[\w.+-]+\/[\w.+-]+$/)
      .optional()
      .describe("The file's media type"),
  };
  return {
    blocked: tool(
      'Says that the task cannot be done without a person.',
      { reason: z.string() },
      ({ reason }) => block(reason),
    ),
    checkpoint: tool(
      'Saves a note that later attempts can read.',
      { kind: ownName('checkpoint'), data },
      (body) =>
        body.kind === 'blocked'
          ? block(typeof body.data?.reason === 'string' ? body.data.reason : '')
          : client.runs.checkpoint(run.id, body, options).then(idOnly),
    ),
    record_action: tool(
      'Records a step of your work.',
      { action: ownName('action'), status: z.enum(['completed', 'failed']).optional(), metadata: data },
      (body) => client.runs.action(run.id, body, options).then(idOnly),
    ),
    comment: tool('Comments on this task.', { body: z.string().min(1).max(10_000) }, ({ body }) =>
      client.tasks.comment(task.id, { body, runId: run.id }, options).then(idOnly),
    ),
    request_approval: tool(
      'Asks a person or a role for an opinion. It holds nothing up, and decides nothing.',
      {
        assignedPrincipalId: id,
        requiredRoleId: id,
        artifactId: id,
        comment: z.string().max(4000).optional(),
      },
      (body) => client.approvals.request({ ...body, task: task.id, gate: false }, options).then(idOnly),
    ),
    create_artifact: tool(
      'Hands in a result that is not code.',
      artifact,
      async ({ file, mediaType, ...body }) => {
        const contentRef = file && (await upload(client, scope, file, mediaType, options));
        return client.artifacts
          .create({ ...body, contentRef, task: task.id, runId: run.id }, options)
          .then(idOnly);
      },
    ),
  };
}

async function upload(
  client: ControlPlaneClient,
  { directory, scratch }: RunScope,
  file: string,
  mediaType: string | undefined,
  options: CallOptions,
): Promise<string> {
  const { content, whole } = await readAgentFile(resolve(directory, file), [directory, scratch], FILE_BYTES);
  if (!whole) throw new CodedError('file_refused', 'The file is larger than 10 MiB.');
  // The client redacts text, and refuses bytes that hold one of the daemon's secrets.
  const isText = isUtf8(content) && !content.includes(0);
  const type = mediaType ?? (isText ? 'text/plain' : 'application/octet-stream');
  return (await client.artifacts.upload(isText ? content.toString() : content, type, options)).contentRef;
}

function idOnly({ id }: { id: string }): { id: string } {
  return { id };
}
