import { Injectable } from '@nestjs/common';
import { Redactor } from '../../portability/redactor.js';
import { portVariables } from '../../process/run-ports.js';
import { Executor } from '../executor.js';
import { type OpenGateway, McpGateway } from '../mcp/mcp-gateway.js';
import { neighbourFolders } from '../prompt/harness-note.js';
import { PromptWriter } from '../prompt/prompt-writer.js';
import { RuntimeFiles } from '../runtime-files.js';
import type { TurnRequest } from '../turn-types.js';
import { BlockedSignal } from './blocked-signal.js';
import { type Ending, failureOf } from './ending.js';
import { TurnDriver, type TurnPlan } from './turn-driver.js';

type Given = Pick<TurnPlan, 'directory' | 'record' | 'messages' | 'meter' | 'resumeId'>;

/** Sets up what surrounds one turn (scratch folder, MCP server, prompt), and clears it away afterwards. */
@Injectable()
export class TurnStage {
  constructor(
    private readonly executor: Executor,
    private readonly driver: TurnDriver,
    private readonly prompts: PromptWriter,
    private readonly gateway: McpGateway,
    private readonly files: RuntimeFiles,
    private readonly redactor: Redactor,
  ) {}

  /** It never throws. */
  async play(request: TurnRequest, given: Given): Promise<Ending> {
    let scratch: string | undefined;
    let mcp: OpenGateway | undefined;
    try {
      scratch = await this.files.makeScratch();
      const blocked = new BlockedSignal(scratch);
      if (this.executor.params.mcp) mcp = await this.gateway.open({ ...request, ...given, scratch, blocked });
      return await this.driver.drive(
        this.plan(request, { ...given, scratch, blocked, mcp: mcp?.server ?? null }, mcp ? [mcp.port] : []),
      );
    } catch (error) {
      return { status: 'failed', summary: '', failure: failureOf(error, this.redactor) };
    } finally {
      await mcp?.close();
      if (scratch) void this.files.remove(scratch);
    }
  }

  private plan(
    request: TurnRequest,
    made: Given & Pick<TurnPlan, 'scratch' | 'blocked' | 'mcp'>,
    ports: readonly number[],
  ): TurnPlan {
    const { task, run, workspace, briefing, services, signal } = request;
    const { id, publicId, title, description, customFields } = task;
    const inputs = briefing.inputs.some(({ file }) => file) ? [this.files.inputsOf(publicId)] : [];
    return {
      ...made,
      task: { id, publicId, title, description, customFields },
      run: { id: run.id, attempt: run.attempt },
      prompt: this.prompts.write(request, made.mcp?.name ?? null, made.messages),
      readable: [...neighbourFolders(workspace), ...inputs],
      mounts: {
        env: { ...services?.env, ...portVariables(request.port) },
        readable: [...(workspace?.sandbox.readable ?? []), ...inputs],
        writable: workspace?.sandbox.writable,
        ports: [...ports, ...(services?.ports ?? [])],
      },
      signal,
    };
  }
}
