import { type AccessCalls, ifUnreadable } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type ProjectApi, user } from './project-api.js';

const DEVELOPER = 30;

export function accessCalls(gitlab: ProjectApi): AccessCalls {
  const { api } = gitlab;

  /** Null for a token that cannot describe itself, such as one from OAuth. */
  async function scopes(): Promise<string[] | null> {
    const { status, body } = await api.request('GET', '/personal_access_tokens/self', {
      accepts: [400, 401, 403, 404],
    });
    return status === 200 ? z.object({ scopes: z.array(z.string()) }).parse(body).scopes : null;
  }

  const calls: AccessCalls = {
    self: async () => user.parse((await api.request('GET', '/user')).body),

    async access() {
      const project = await gitlab.get(
        '',
        z.object({ default_branch: z.string(), archived: z.boolean().optional() }),
      );
      const problems = project.archived ? ['The project is archived.'] : [];
      if ((await scopes())?.includes('api') === false) problems.push('Give the token the scope "api".');
      if (!(await calls.mayWrite(await calls.self())))
        problems.push("Give the token's account the role Developer or a higher one.");
      return { defaultBranch: project.default_branch, problems };
    },

    async isProtected(branch) {
      const path = `/repository/branches/${encodeURIComponent(branch)}`;
      return !(await gitlab.get(path, z.object({ can_push: z.boolean() }))).can_push;
    },

    async mayWrite({ id }) {
      if (!id) return false;
      const member = await gitlab
        .get(`/members/all/${id}`, z.object({ access_level: z.number() }))
        .catch(ifUnreadable);
      return (member?.access_level ?? 0) >= DEVELOPER;
    },
  };
  return calls;
}
