import { API_VERSION, definePlugin, type SkillProtocol } from 'control-plane-agent/plugin';

/** Each protocol is loaded only by a runner that serves it. */
const skillProtocols: SkillProtocol[] = [
  { name: 'local', open: async (host) => (await import('./local/local-skills.js')).openLocalSkills(host) },
  { name: 'http', open: async (host) => (await import('./remote/http-skills.js')).openHttpSkills(host) },
  { name: 'mcp', open: async (host) => (await import('./remote/mcp-skills.js')).openMcpSkills(host) },
];

export default definePlugin({ apiVersion: API_VERSION, skillProtocols });
