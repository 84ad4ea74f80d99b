import type { AppToken, ForgeApi, ForgeApp } from 'control-plane-agent/plugin';
import appJwt from 'universal-github-app-jwt';
import { z } from 'zod';
import { RepositoryApi, user } from './repository-api.js';

const installation = z.object({ id: z.number(), app_slug: z.string() });
const grant = z.object({ token: z.string(), expires_at: z.coerce.date() });

/** The token serves the whole installation, since a task's neighbours are fetched with it too. */
export async function appToken(api: ForgeApi, path: string, app: ForgeApp): Promise<AppToken> {
  const asApp = { token: (await appJwt(app)).token };
  const found = await api.request('GET', `${new RepositoryApi(api, path).prefix}/installation`, asApp);
  const { id, app_slug } = installation.parse(found.body);
  const granted = await api.request('POST', `/app/installations/${id}/access_tokens`, asApp);
  const { token, expires_at } = grant.parse(granted.body);
  const account = await api.request('GET', `/users/${encodeURIComponent(`${app_slug}[bot]`)}`, { token });
  return { token, expiresAt: expires_at, user: user.parse(account.body) };
}
