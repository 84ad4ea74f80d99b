import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import {
  type SkillCall,
  type SkillCaller,
  SkillFailure,
  type SkillHost,
  type SkillResult,
} from 'control-plane-agent/plugin';
import { isData, messageOf, namedFailure, parseJson, unusableAnswer } from '../answers.js';
import { type Fetch, originsOf, transportFailure, withConnection } from './connection.js';
import { statusFailure } from './http-skills.js';
import { ContainedStdioTransport, type StdioServer } from './stdio-transport.js';

/** Gives a transport that reports through `fail` why its connection broke. */
type Connect = (fail: (reason: unknown) => void) => Transport;

const FAREWELL_MS = 1000;

export function openMcpSkills(host: SkillHost): SkillCaller | null {
  const servers = new Map(
    Object.entries(host.mcpServers).map(([name, entry]) => [`stdio:${name}`, stdioServer(name, entry)]),
  );
  const endpoints = [...originsOf(host.mcpOrigins), ...servers.keys()];
  if (endpoints.length === 0) return null;
  return {
    endpoints,
    call(call) {
      const server = servers.get(call.endpoint);
      return server
        ? callTool(host, call, (fail) => new ContainedStdioTransport(host, server, call.signal, fail))
        : withConnection(call, host.privateHosts, (fetch) => callOverHttp(host, call, fetch));
    },
  };
}

function stdioServer(name: string, entry: unknown): StdioServer {
  const { command, args = [], env = {} } = isData(entry) ? entry : { command: null };
  const allText = (values: unknown[]): boolean => values.every((value) => typeof value === 'string');
  if (
    command &&
    Array.isArray(args) &&
    isData(env) &&
    allText([command, ...(args as unknown[]), ...Object.values(env)])
  ) {
    return entry as StdioServer;
  }
  throw new Error(
    `${name} in CONTROL_PLANE_SKILLS_MCP_SERVERS must be {command, args, env}, with text values.`,
  );
}

async function callOverHttp(host: SkillHost, call: SkillCall, fetch: Fetch): Promise<SkillResult> {
  const { StreamableHTTPClientTransport } =
    await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
  return callTool(host, call, (fail) => {
    const watchedFetch: Fetch = async (url, init) => {
      // One call needs no stream of notifications, and 405 is how a server says that it has none.
      if (init?.method === 'GET') return new Response(null, { status: 405 });
      const response = await fetch(url, init);
      if (!response.ok) throw await statusFailure(response);
      if (!response.body) return response;
      return new Response(ReadableStream.from(watched(response.body, fail)), response);
    };
    const transport = new StreamableHTTPClientTransport(new URL(call.endpoint), { fetch: watchedFetch });
    const close = transport.close.bind(transport);
    transport.close = async () => {
      const patience = new Promise((resolve) => setTimeout(resolve, FAREWELL_MS).unref());
      await Promise.race([transport.terminateSession().catch(() => undefined), patience]);
      await close();
    };
    return transport;
  });
}

/** The SDK would only log a broken event stream, and wait on for the answer. */
async function* watched(
  body: AsyncIterable<Uint8Array>,
  fail: (reason: unknown) => void,
): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    fail(transportFailure(error));
  }
}

async function callTool(host: SkillHost, call: SkillCall, connect: Connect): Promise<SkillResult> {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const client = new Client({ name: 'control-plane-agent', version: host.version });
  let fail: (reason: unknown) => void = () => undefined;
  const broken = new Promise<never>((_resolve, reject) => (fail = reject));
  // The runner's own time limit comes first, through the signal.
  const options = { signal: call.signal, timeout: (call.timeoutSeconds + 60) * 1000 };
  const _meta = {
    'skill/invocationId': call.invocationId,
    'skill/idempotencyKey': call.idempotencyKey,
    'skill/settings': call.settings,
  };
  const converse = async (): Promise<unknown> => {
    await client.connect(connect(fail), options);
    return client.callTool({ name: call.entrypoint, arguments: call.inputs, _meta }, undefined, options);
  };
  try {
    return readResult((await Promise.race([converse(), broken])) as CallToolResult);
  } catch (error) {
    throw error instanceof SkillFailure ? error : new SkillFailure('mcp_error', messageOf(error));
  } finally {
    await client.close();
  }
}

function readResult({ content, structuredContent, isError, _meta }: CallToolResult): SkillResult {
  const texts = content.flatMap((block) => (block.type === 'text' ? block.text : []));
  const output = structuredContent ?? (texts.length === 1 ? parseJson(texts.join()) : undefined);
  if (isError)
    throw namedFailure(output) ?? new SkillFailure('tool_error', texts.join('\n') || 'The tool failed.');
  if (output === undefined)
    throw unusableAnswer('The tool gave neither structured content nor one block of JSON.');
  return { output, cost: _meta?.['skill/cost'] };
}
