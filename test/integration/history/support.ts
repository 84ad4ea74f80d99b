import { git } from '../../support/repositories.js';
import type { Site } from '../../pitfalls/support/site.js';
import { type Task, until } from '../../pitfalls/support/task.js';

/** What people do on a site's forge and at its Control Plane. */
export function people(site: Site) {
  const { checkout } = site.forge;
  const inCheckout = (...args: string[]) => git(checkout, ...args);
  const onMain = () => {
    inCheckout('fetch', '-q', '--prune', 'origin');
    inCheckout('checkout', '-q', '-B', 'main', 'origin/main');
  };
  const taskOf = ({ id }: Task) => site.api.get(`/v1/tasks/${id}`);
  const settled = (task: Task) =>
    until(async () => {
      const { items } = await site.api.get(`/v1/tasks/${task.id}/verifications?limit=1`);
      return items[0] && ['passed', 'failed'].includes(items[0].status) && (items[0] as any);
    });
  return {
    inCheckout,
    commit(files: Record<string, string | null>) {
      onMain();
      return site.forge.commit(files);
    },
    /** Force-pushes main without the commit. */
    purge(commit: string) {
      onMain();
      inCheckout('rebase', '-q', '--onto', `${commit}~`, commit);
      inCheckout('push', '-q', '--force', 'origin', 'main');
    },
    squashMerge({ branch }: Task) {
      onMain();
      inCheckout('merge', '-q', '--squash', `origin/${branch}`);
      return site.forge.commit({});
    },
    /** Answers the review's record, once the merge has been tried. */
    async approve(task: Task) {
      const { id } = await taskOf(task);
      const review = await until(
        async () => (await site.api.list(`/v1/approvals?taskId=${id}&status=pending`))[0],
      );
      await site.api.post(`/v1/approvals/${review.id}:approve`);
      return settled(task);
    },
    /** The files that any commit of the branch has had. */
    everHad: (branch: string) => site.forge.git('log', '-m', '--format=', '--name-only', branch).split('\n'),
    files: (branch: string) => site.forge.git('ls-tree', '-r', '--name-only', branch).split('\n'),
    show: async ({ id }: Task) => String((await site.cpa(['task', 'show', id])).stdout),
  };
}
