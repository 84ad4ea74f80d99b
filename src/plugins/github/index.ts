import {
  answersWith,
  API_VERSION,
  definePlugin,
  type Forge,
  sameSecret,
  webhookSignature,
} from 'control-plane-agent/plugin';

/** Enterprise Cloud with data residency, under ghe.com, has its API on a host of its own as github.com does. */
const HAS_API_HOST = /^github\.com$|\.ghe\.com$/;

const github: Forge = {
  name: 'github',
  hosts: ['github.com'],
  apiUrl: (site) =>
    HAS_API_HOST.test(site.host) ? `https://api.${site.host}` : new URL('api/v3', site).href,
  detect: (api) => answersWith(api, '/meta', 'verifiable_password_authentication'),
  open: async (api, path) => (await import('./repository.js')).openRepository(api, path),
  appToken: async (api, path, app) => (await import('./app-token.js')).appToken(api, path, app),
  verifyWebhook: ({ headers, body }, secret) =>
    sameSecret(headers['x-hub-signature-256'], `sha256=${webhookSignature(body, secret)}`),
};

export default definePlugin({ apiVersion: API_VERSION, forges: [github] });
