import { type AccessCalls, ifUnreadable } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type RepositoryApi, user } from './repository-api.js';

const repository = z.object({
  default_branch: z.string(),
  archived: z.boolean().optional(),
  private: z.boolean(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

export function accessCalls(github: RepositoryApi): AccessCalls {
  const { api, prefix } = github;

  /** A fine-grained token and an App's do not tell their permissions, so each is tried. */
  async function missingPermissions(branch: string): Promise<string[]> {
    const probes = {
      Issues: '/issues',
      'Pull requests': '/pulls',
      'Commit statuses': `/commits/${encodeURIComponent(branch)}/status`,
      Actions: '/actions/runs',
    };
    const missing: string[] = [];
    for (const [permission, path] of Object.entries(probes)) {
      const { status } = await api.request('GET', prefix + path, {
        query: { per_page: 1 },
        accepts: [403, 404],
      });
      if (status === 403) missing.push(`Give the token the permission "${permission}".`);
    }
    return missing;
  }

  return {
    self: async () => (await api.appUser()) ?? user.parse((await api.request('GET', '/user')).body),

    async access() {
      const { body, headers } = await api.request('GET', prefix);
      const found = repository.parse(body);
      const scopes = headers['x-oauth-scopes']?.split(/\s*,\s*/);
      const problems = await missingPermissions(found.default_branch);
      if (found.archived) problems.push('The repository is archived.');
      if (scopes && !scopes.includes('repo') && (found.private || !scopes.includes('public_repo')))
        problems.push('Give the token the scope "repo".');
      // For an App's token, GitHub answers false whatever it may do.
      if (found.permissions?.push === false && !(await api.appUser()))
        problems.push("Give the token's account write access to the repository.");
      return { defaultBranch: found.default_branch, problems };
    },

    isProtected: async (branch) =>
      (await github.get(`/branches/${encodeURIComponent(branch)}`, z.object({ protected: z.boolean() })))
        .protected,

    async mayWrite({ login }) {
      const path = `/collaborators/${encodeURIComponent(login)}/permission`;
      const found = await github.get(path, z.object({ permission: z.string() })).catch(ifUnreadable);
      return found?.permission === 'admin' || found?.permission === 'write';
    },
  };
}
