import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpServer } from './fixtures/mcp-server.mjs';

/** A service with skills: MCP at /mcp, and at /http one that answers as its inputs say. `seen` lists the requests. */
export function skillService() {
  const seen: IncomingMessage[] = [];
  const handle = async (request: IncomingMessage, response: ServerResponse) => {
    seen.push(request);
    if (request.url === '/mcp') {
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await createMcpServer().connect(transport);
      return transport.handleRequest(request, response);
    }
    if (request.url !== '/http') return void response.writeHead(503).end('Down for the night.');
    const body: any = await json(request);
    const {
      status = 200,
      headers,
      text = JSON.stringify({ received: body }),
      times = 1,
      fault,
    } = body.inputs;
    if (fault === 'reset') request.socket.destroy();
    else if (fault === 'stall') response.write('{');
    else response.writeHead(status, headers).end(text.repeat(times));
  };
  return { seen, handle };
}
