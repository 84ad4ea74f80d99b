import * as acp from '@agentclientprotocol/sdk';
import { crashFailure, modelFailure, type Turn, TurnFailure } from 'control-plane-agent/plugin';
import { AcpUpdates } from './acp-updates.js';
import type { Params } from './parameters.js';

const AUTH_REQUIRED = -32000;
const { agent: AGENT, client: CLIENT } = acp.methods;

/** Starts the agent, holds one prompt turn with it and ends it. */
export async function runTurn(turn: Turn<Params>): Promise<void> {
  const updates = new AcpUpdates(turn.trace);
  const incoming = new TransformStream<acp.AnyMessage, acp.AnyMessage>();
  const toClient = incoming.writable.getWriter();
  const agent = await turn.converse<acp.AnyMessage>({
    command: turn.params.binary,
    args: turn.params.args,
    onEvent(message) {
      // Updates skip the SDK's queue: it has no bound, may hand them over late, and prints those it does not know.
      if ('method' in message && message.method === CLIENT.session.update) {
        updates.take((message.params as acp.SessionNotification).update);
      } else if (message.jsonrpc === '2.0' && 'id' in message) void toClient.write(message).catch(ignore);
    },
  });
  void agent.exited.finally(() => toClient.close()).catch(ignore);

  const stream = {
    readable: incoming.readable,
    writable: new WritableStream({ write: (sent) => agent.send(sent) }),
  };
  try {
    await acp
      .client({ name: 'control-plane-agent' })

      .onRequest(CLIENT.session.requestPermission, ({ params }) => permit(params))
      .connectWith(stream, (peer) => prompt(peer, turn, updates));
  } catch (error) {
    const exit = await agent.end();
    if (error instanceof TurnFailure) throw error;
    throw error instanceof acp.RequestError ? failureOf(error) : crashFailure(turn.params.binary, exit);
  } finally {
    updates.flush();
  }
  await agent.end();
}

async function prompt(peer: acp.ClientContext, turn: Turn<Params>, updates: AcpUpdates): Promise<void> {
  const { agentCapabilities } = await peer.request(AGENT.initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
  });
  const { sessionId, configOptions } = await openSession(peer, turn, agentCapabilities ?? {});
  const { model } = turn.params;
  turn.trace.session(sessionId, { model });
  if (model) {
    const configId = configOptions?.find(({ category }) => category === 'model')?.id ?? 'model';
    await peer.request(AGENT.session.setConfigOption, { sessionId, configId, value: model });
  }

  updates.begin();
  const { stopReason } = await peer.request(AGENT.session.prompt, {
    sessionId,
    prompt: [{ type: 'text', text: turn.prompt }],
  });

  if (stopReason !== 'end_turn')
    throw new TurnFailure('failed', `The agent stopped with the reason ${stopReason}.`);
}

async function openSession(
  peer: acp.ClientContext,
  { directory, mcp, resumeId }: Turn<Params>,
  { loadSession }: acp.AgentCapabilities,
): Promise<acp.NewSessionResponse> {
  const place = { cwd: directory, mcpServers: mcp ? [{ ...mcp, args: [...mcp.args], env: [] }] : [] };
  if (!resumeId) return peer.request(AGENT.session.new, place);
  if (!loadSession) throw new TurnFailure('session_gone', 'The agent cannot load a session.');
  try {
    return {
      ...(await peer.request(AGENT.session.load, { ...place, sessionId: resumeId })),
      sessionId: resumeId,
    };
  } catch (error) {
    if (!(error instanceof acp.RequestError) || error.code === AUTH_REQUIRED) throw error;
    throw new TurnFailure('session_gone', error.message);
  }
}

/** Nobody is there to ask, and the host's sandbox sets the bounds. */
function permit({ options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
  const chosen =
    options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
  return { outcome: chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' } };
}

function failureOf({ code, message, data }: acp.RequestError): TurnFailure {
  if (code === AUTH_REQUIRED) return new TurnFailure('credentials', message);
  return modelFailure(data ? `${message} ${JSON.stringify(data)}` : message);
}

/** The connection has closed, and the request in flight fails for it. */
function ignore(): void {}
