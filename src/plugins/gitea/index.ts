import {
  answersWith,
  API_VERSION,
  definePlugin,
  type Forge,
  sameSecret,
  webhookSignature,
} from 'control-plane-agent/plugin';

/** Forgejo, which Codeberg runs, has the same API. */
const gitea: Forge = {
  name: 'gitea',
  hosts: ['gitea.com', 'codeberg.org'],
  apiUrl: (site) => new URL('api/v1', site).href,
  detect: (api) => answersWith(api, '/settings/api', 'max_response_items'),
  open: async (api, path) => (await import('./repository.js')).openRepository(api, path),
  verifyWebhook: ({ headers, body }, secret) =>
    sameSecret(headers['x-gitea-signature'], webhookSignature(body, secret)),
};

export default definePlugin({ apiVersion: API_VERSION, forges: [gitea] });
