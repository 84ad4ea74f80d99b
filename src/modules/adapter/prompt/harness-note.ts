import { resolve } from 'node:path';
import { RUN_PORT_VARIABLE, RUN_PORTS } from '../../process/run-ports.js';
import type { TurnRequest, TurnWorkspace } from '../turn-types.js';

/** The rules of a turn, which are the same for every agent. */
export function harnessNote(
  { workspace, notes, port, services }: TurnRequest,
  mcpServer: string | null,
): string {
  const serviceVariables = Object.keys(services?.env ?? {}).join(', ');
  const lines = [
    'You are working unattended on one task. Nobody can answer a question during this turn.',
    workspace
      ? `The current folder is a working copy on the branch ${workspace.branch}. Change files only there, and stay on that branch.`
      : 'Work in the current folder.',
    workspace &&
      'When you finish, the runner commits what you leave in the copy and publishes it for review. Do not push and do not open a pull request.',
    workspace?.neighbours.length &&
      `These repositories lie beside the copy at pinned revisions, to be read but not changed: ${neighbourFolders(workspace).join(', ')}.`,
    port &&
      `Other runs share this machine. Start servers on the ports ${port} to ${port + RUN_PORTS - 1}, which are yours alone. The variable ${RUN_PORT_VARIABLE} has the first.`,
    serviceVariables &&
      `Test services are running for this task. These variables say how to reach them: ${serviceVariables}. Do not write their values into files.`,
    'Your last message becomes the report. Say what you changed and how you checked it.',
    mcpServer &&
      `The MCP server ${mcpServer} lets you read this task and add evidence to it. To hand in a file that is not code, call its tool cp_create_artifact.`,
    `If you cannot do the task without a person, ${mcpServer ? 'call the tool cp_blocked with the reason, or ' : ''}` +
      'write the reason to the file that the variable CONTROL_PLANE_BLOCKED_FILE names, and stop. Saying so in a message has no effect.',
    ...notes,
  ];
  return lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n');
}

export function neighbourFolders(workspace: TurnWorkspace | null): string[] {
  return workspace?.neighbours.map(({ path }) => resolve(workspace.folder, path)) ?? [];
}
