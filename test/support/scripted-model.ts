import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';

/** What the model does when asked next. An error status is given again and again, until the next script. */
export type Step =
  | { say: string }
  | { shell: string }
  | { write: string; content: string }
  | { mcp: string; input?: object }
  | { status: number; headers?: Record<string, string> };

type Reply = { text: string } | { name: string; namespace?: string; input: object };

export const TOKENS = { input: 100, output: 20 };

/** A model on loopback that speaks Anthropic's Messages and OpenAI's Responses. Each request with tools takes one step. */
export async function startScriptedModel() {
  let steps: Step[] = [];
  const requests: { key: string; body: any; text: string }[] = [];

  const server = createServer(async (request, response) => {
    const text = await readText(request).catch(() => '');
    const speak = { '/v1/messages': anthropic, '/v1/responses': openAi }[request.url!.split('?')[0]];
    if (!speak || !text) return void response.writeHead(404).end();
    const body = JSON.parse(text);
    if (!body.tools?.length) return stream(response, speak({ text: 'A title' }, body.model));

    requests.push({ key: String(request.headers['x-api-key'] ?? request.headers.authorization), body, text });
    const step = steps[0] ?? { status: 400 };
    if ('status' in step) return refuse(response, step.status, step.headers);
    steps.shift();
    stream(response, speak(replyTo(step, body.tools), body.model));
  });
  const sockets = new WebSocketServer({ server }).on('connection', (socket, { headers }) => {
    socket.on('message', (message) => {
      const [text, body] = [String(message), JSON.parse(String(message))];
      // Codex first sends its prompt with no wish for an answer.
      const step = body.generate === false ? undefined : steps.shift();
      if (step) requests.push({ key: String(headers.authorization), body, text });
      const events = openAi(step && !('status' in step) ? replyTo(step, body.tools) : { text: '' });
      for (const event of step ? events : events.toSpliced(1, 1)) socket.send(JSON.stringify(event));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Those since the last `script`. */
    requests,
    script(...next: Step[]) {
      steps = next;
      requests.length = 0;
    },
    stop() {
      for (const socket of sockets.clients) socket.terminate();
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Each CLI has its own names for its tools, so the request's list decides. */
function replyTo(step: Exclude<Step, { status: number }>, tools: any[]): Reply {
  if ('say' in step) return { text: step.say };
  const offers = (name: string) => tools.some((tool) => tool.name === name);
  if ('mcp' in step) {
    const input = step.input ?? {};
    const group = tools.find(({ name, tools }) => tools && /control.plane/.test(name));
    if (group) return { namespace: group.name, name: step.mcp, input };
    const name = tools.find((tool) => new RegExp(`control-plane_+${step.mcp}$`).test(tool.name))?.name;
    return name ? { name, input } : { text: `The tool ${step.mcp} is not offered.` };
  }
  if ('write' in step) {
    const { write: path, content } = step;
    if (offers('Write')) return { name: 'Write', input: { file_path: path, content } };
    if (offers('write')) return { name: 'write', input: { filePath: path, content } };
    const lines = content.trimEnd().replace(/^/gm, '+');
    const patch = `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
    return replyTo({ shell: `apply_patch <<'EOF'\n${patch}\nEOF` }, tools);
  }
  if (offers('exec_command'))
    return { name: 'exec_command', input: { cmd: step.shell, yield_time_ms: 30_000 } };
  return {
    name: offers('Bash') ? 'Bash' : 'bash',
    input: { command: step.shell, description: 'Run a command' },
  };
}

function anthropic(reply: Reply, model: string): object[] {
  const usage = { input_tokens: TOKENS.input, output_tokens: 1 };
  const message = {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [],
    usage,
  };
  const [block, delta, reason] =
    'text' in reply
      ? [{ type: 'text', text: '' }, { type: 'text_delta', text: reply.text }, 'end_turn']
      : [
          { type: 'tool_use', id: `toolu_${randomUUID()}`, name: reply.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
          'tool_use',
        ];
  return [
    { type: 'message_start', message: { ...message, stop_reason: null } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: TOKENS.output } },
    { type: 'message_stop' },
  ];
}

function openAi(reply: Reply): object[] {
  const id = randomUUID();
  const item =
    'text' in reply
      ? {
          type: 'message',
          id: `msg_${id}`,
          role: 'assistant',
          content: [{ type: 'output_text', text: reply.text }],
        }
      : {
          type: 'function_call',
          call_id: `call_${id}`,
          name: reply.name,
          namespace: reply.namespace,
          arguments: JSON.stringify(reply.input),
        };
  const usage = {
    input_tokens: TOKENS.input,
    output_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
  };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id, usage } },
  ];
}

function stream(response: ServerResponse, events: any[]) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

const ERRORS: Record<number, { type: string; message: string }> = {
  400: { type: 'invalid_request_error', message: 'The script has no further step.' },
  401: { type: 'authentication_error', message: 'invalid x-api-key' },
  429: { type: 'rate_limit_error', message: 'This request would exceed your rate limit.' },
  500: { type: 'api_error', message: 'Internal server error' },
};

function refuse(response: ServerResponse, status: number, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: ERRORS[status] }));
}
