import { type ForgeCheck, type CheckCalls, ifUnreadable } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { listOf, type RepositoryApi } from './repository-api.js';

const status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});

const runs = z.object({ workflow_runs: listOf(z.object({ id: z.number(), run_number: z.number() })) });
const jobs = z.object({ jobs: listOf(z.object({ id: z.number() })) });

const STATES: Readonly<Record<string, ForgeCheck['state']>> = {
  success: 'passed',
  warning: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
};

/** A status of Actions links to its job by the run's number and the job's place in the run. */
const JOB_LINK = /\/actions\/runs\/(\d+)\/jobs\/(\d+)$/;

export function checkCalls(gitea: RepositoryApi): CheckCalls {
  /** Only the repository's owner may list runs. */
  async function jobLog({ commit, url }: ForgeCheck): Promise<string | null> {
    const [, runNumber, place] = JOB_LINK.exec(url ?? '') ?? [];
    if (!runNumber) return null;
    const { workflow_runs } = await gitea.get('/actions/runs', runs, { head_sha: commit });
    const run = workflow_runs.find(({ run_number }) => run_number === Number(runNumber));
    if (!run) return null;
    const ids = (await gitea.get(`/actions/runs/${run.id}/jobs`, jobs)).jobs.map(({ id }) => id);
    const id = ids.toSorted((one, other) => one - other)[Number(place)];
    return id ? gitea.api.tail(`${gitea.prefix}/actions/jobs/${id}/logs`) : null;
  }

  return {
    async checks({ head }) {
      const newest = new Map<string, z.output<typeof status>>();
      for (const each of await gitea.list(`/commits/${head}/statuses`, status)) {
        if (each.id > (newest.get(each.context)?.id ?? 0)) newest.set(each.context, each);
      }
      return [...newest.values()].map(({ id, context, status, description, target_url }) => ({
        id: String(id),
        name: context,
        state: STATES[status] ?? 'pending',
        description,
        url: (target_url && URL.parse(target_url, gitea.api.url)?.href) || null,
        commit: head,
      }));
    },

    checkLog: (check) => jobLog(check).catch(ifUnreadable),
  };
}
