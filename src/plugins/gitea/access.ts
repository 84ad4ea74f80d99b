import { type AccessCalls, type ForgeUser, ifUnreadable } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { listOf, type RepositoryApi, user } from './repository-api.js';

const WRITERS = ['write', 'admin', 'owner'];

const repository = z.object({
  default_branch: z.string(),
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean() }),
});

const team = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});

export function accessCalls(gitea: RepositoryApi): AccessCalls {
  const { api, prefix } = gitea;

  /** Whether each of the user's teams on this repository may write; null when the token cannot see that. */
  async function teamRights({ login }: ForgeUser): Promise<boolean[] | null> {
    // 405 is for a repository that no organisation owns.
    const { status, body } = await api.request('GET', `${prefix}/teams`, { accepts: [403, 404, 405] });
    if (status !== 200) return status === 405 ? [] : null;
    const rights: boolean[] = [];
    for (const { id, permission, units_map } of listOf(team).parse(body)) {
      const member = await api.request('GET', `/teams/${id}/members/${encodeURIComponent(login)}`, {
        accepts: [403, 404],
      });
      if (member.status === 403) return null;
      if (member.status === 200) rights.push(WRITERS.includes(units_map?.['repo.code'] ?? permission));
    }
    return rights;
  }

  return {
    self: async () => user.parse((await api.request('GET', '/user')).body),

    async access() {
      const { default_branch, archived, permissions } = await gitea.get('', repository);
      const problems = archived ? ['The repository is archived.'] : [];
      if (!permissions.push) problems.push("Give the token's account write access to the repository.");
      for (const [scope, path] of Object.entries({
        'write:issue': `${prefix}/issues`,
        'read:user': '/user',
      })) {
        const { status } = await api.request('GET', path, { query: { limit: 1 }, accepts: [403, 404] });
        if (status === 403) problems.push(`Give the token the scope "${scope}".`);
      }
      return { defaultBranch: default_branch, problems };
    },

    async isProtected(branch) {
      const path = `/branches/${encodeURIComponent(branch)}`;
      return !(await gitea.get(path, z.object({ user_can_push: z.boolean() }))).user_can_push;
    },

    /** Only an admin may ask for a permission, and the answer leaves teams out. The assignees are the writers and every team's members. */
    async mayWrite(account) {
      const path = `/collaborators/${encodeURIComponent(account.login)}/permission`;
      const direct = await gitea.get(path, z.object({ permission: z.string() })).catch(ifUnreadable);
      if (WRITERS.includes(direct?.permission ?? '')) return true;
      if (!(await gitea.get('/assignees', listOf(user))).some(({ id }) => id === account.id)) return false;
      const rights = await teamRights(account);
      return rights !== null && (rights.length === 0 || rights.includes(true));
    },
  };
}
