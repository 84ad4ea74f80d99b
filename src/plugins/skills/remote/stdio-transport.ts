import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { SkillHost, SkillProcess, SkillProcessOptions } from 'control-plane-agent/plugin';
import { crashed, isData, oversizedAnswer, parseJson } from '../answers.js';

export type StdioServer = Pick<SkillProcessOptions, 'command' | 'args' | 'env'>;

/** MCP over the stdin and stdout of a contained process. The SDK's own transport would start it uncontained. */
export class ContainedStdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private child: SkillProcess | undefined;

  constructor(
    private readonly host: SkillHost,
    private readonly server: StdioServer,
    private readonly signal: AbortSignal,
    private readonly fail: (reason: unknown) => void,
  ) {}

  async start(): Promise<void> {
    const onLine = (text: string, truncated: boolean): void => {
      if (truncated) throw oversizedAnswer();
      const message = parseJson(text);
      if (isData(message)) this.onmessage?.(message as JSONRPCMessage);
    };
    const { command, args, env } = this.server;
    this.child = await this.host.start({ command, args, env, onLine, signal: this.signal });
    void this.child.exited.then((exit) => this.fail(crashed(exit)), this.fail).then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.child?.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.child?.closeInput();
    await this.child?.stop().catch(this.fail);
  }
}
