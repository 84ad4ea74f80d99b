import { API_VERSION, defineAdapter, definePlugin, passedProviders } from 'control-plane-agent/plugin';
import { parameters } from './parameters.js';

const acp = defineAdapter({
  name: 'acp',
  description: 'Any agent that speaks the Agent Client Protocol over stdio.',
  parameters,
  providers: passedProviders,
  sessionKey: 'acpSessionId',
  mcp: true,

  async run(turn) {
    const { runTurn } = await import('./acp-turn.js');
    return runTurn(turn);
  },
});

export default definePlugin({ apiVersion: API_VERSION, adapters: [acp] });
