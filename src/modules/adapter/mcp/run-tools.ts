import type { Socket } from 'node:net';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { CodedError, messageOf } from '../../errors/errors.js';
import { VERSION } from '../../config/version.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { evidenceTools } from './evidence-tools.js';
import { readTools } from './read-tools.js';
import type { RunScope } from './run-scope.js';
import type { Tool } from './tool.js';

const MOST_CALLS = 1000;
const MOST_AT_ONCE = 16;
const CONNECTION_BYTES = 32 * 1024 * 1024;
const RETRY_SECONDS = 20;

/** What a tool needs beyond what every runner's key has. */
const NEEDS: Readonly<Record<string, string>> = {
  get_task_type: 'task_types.read',
  list_approvals: 'approvals.read',
  request_approval: 'approvals.manage',
  list_artifacts: 'artifacts.read',
  get_artifact_content: 'artifacts.read',
  create_artifact: 'artifacts.write',
  comment: 'tasks.write',
};

/** The tools of one turn, for as many connections as its agent makes. */
export class RunTools {
  private readonly reads: Record<string, Tool>;
  private readonly writes: Record<string, Tool>;
  private calls = 0;
  private running = 0;

  constructor(
    private readonly client: ControlPlaneClient,
    scope: RunScope,
    /** Of the runner's key. Null when they could not be read, and every tool is then offered. */
    private readonly permissions: readonly string[] | null,
  ) {
    // The server does not fence comments and artifacts, so a lost lease must stop them here.
    const options = { signal: scope.lease, retry: RETRY_SECONDS };
    this.reads = readTools(client, scope, options);
    this.writes = evidenceTools(client, scope, options);
  }

  async serve(socket: Socket): Promise<void> {
    const server = new McpServer({ name: 'control-plane', version: VERSION });
    for (const [name, tool] of Object.entries({ ...this.reads, ...this.writes })) {
      if (!this.canWork(name)) continue;
      const annotations = { readOnlyHint: name in this.reads, destructiveHint: false };
      const config = { description: tool.description, inputSchema: tool.input, annotations };
      server.registerTool(`cp_${name}`, config, (input) => this.call(tool, input));
    }
    await server.connect(new StdioServerTransport(socket, socket));
    socket.on('data', () => {
      if (Math.max(socket.bytesRead, socket.writableLength) > CONNECTION_BYTES) socket.destroy();
    });
  }

  private canWork(name: string): boolean {
    const needed = NEEDS[name];
    return !needed || (this.permissions?.some((held) => held === needed || held === 'admin') ?? true);
  }

  private async call(tool: Tool, input: unknown): Promise<CallToolResult> {
    this.running += 1;
    try {
      if (++this.calls > MOST_CALLS || this.running > MOST_AT_ONCE) {
        throw new CodedError(
          'too_many_calls',
          `A turn may make ${MOST_CALLS} calls, and ${MOST_AT_ONCE} at once.`,
        );
      }
      const answer = await tool.call(input as never);
      return {
        content: [{ type: 'text', text: typeof answer === 'string' ? answer : JSON.stringify(answer) }],
      };
    } catch (error) {
      return {
        isError: true,
        content: [{ type: 'text', text: this.client.redactor.text(messageOf(error), 2000) }],
      };
    } finally {
      this.running -= 1;
    }
  }
}
