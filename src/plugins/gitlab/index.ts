import { answersWith, API_VERSION, definePlugin, type Forge, sameSecret } from 'control-plane-agent/plugin';

const gitlab: Forge = {
  name: 'gitlab',
  hosts: ['gitlab.com'],
  nestedGroups: true,
  apiUrl: (site) => new URL('api/v4', site).href,
  detect: (api) => answersWith(api, '/version', 'revision'),
  open: async (api, path) => (await import('./repository.js')).openRepository(api, path),
  verifyWebhook: ({ headers }, secret) => sameSecret(headers['x-gitlab-token'], secret),
};

export default definePlugin({ apiVersion: API_VERSION, forges: [gitlab] });
