import { allPages, type ForgeCheck, type CheckCalls, ifUnreadable } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type ProjectApi, text } from './project-api.js';

const pipeline = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: z.string(),
  ref: z.string(),
  status: z.string(),
  web_url: z.string(),
});

/** A job, a job that starts another pipeline, or what a service outside has reported. */
const job = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean(),
  description: text,
  failure_reason: text,
  web_url: text,
  target_url: text,
});

/** A cancelled job, or one that waits for a person, says nothing of the code. */
const STATES: Readonly<Record<string, ForgeCheck['state']>> = {
  success: 'passed',
  skipped: 'passed',
  failed: 'failed',
};

export function checkCalls(gitlab: ProjectApi): CheckCalls {
  const { api } = gitlab;

  /** A pipeline for merged results runs on a merge commit, of which the head is a parent. */
  async function isFor(head: string, { sha, ref }: z.output<typeof pipeline>): Promise<boolean> {
    if (sha === head) return true;
    if (!/^refs\/merge-requests\/\d+\/(merge|train)$/.test(ref)) return false;
    const commit = await gitlab
      .get(`/repository/commits/${sha}`, z.object({ parent_ids: z.array(z.string()) }))
      .catch(ifUnreadable);
    return commit?.parent_ids.includes(head) ?? false;
  }

  /** The statuses repeat the jobs, under the same numbers. */
  async function jobsOf(
    { id, project_id, sha }: z.output<typeof pipeline>,
    commit: string,
  ): Promise<ForgeCheck[]> {
    const lists = {
      status: `/repository/commits/${sha}/statuses?pipeline_id=${id}`,
      bridge: `/pipelines/${id}/bridges`,
      job: `/pipelines/${id}/jobs`,
    };
    const checks = new Map<number, ForgeCheck>();
    for (const [kind, path] of Object.entries(lists)) {
      const jobs = await allPages(
        api.pages(`/projects/${project_id}${path}`, { per_page: 100 }),
        z.array(job),
      );
      for (const each of jobs.filter(({ allow_failure }) => !allow_failure)) {
        checks.set(each.id, {
          id: `${kind}-${each.id}`,
          name: each.name,
          state: STATES[each.status] ?? 'pending',
          description: each.failure_reason || each.description,
          url: each.web_url || each.target_url || null,
          commit,
        });
      }
    }
    return [...checks.values()];
  }

  return {
    async checks({ number, head }) {
      const { head_pipeline: found } = await gitlab.get(
        `/merge_requests/${number}`,
        z.object({ head_pipeline: pipeline.nullish() }),
      );
      if (!found || !(await isFor(head, found))) return [];
      const checks = await jobsOf(found, head);
      // A pipeline has no failed job when its file is invalid.
      const state = STATES[found.status] ?? 'pending';
      if (!checks.some((check) => check.state === state))
        checks.push({
          id: `pipeline-${found.id}`,
          name: 'pipeline',
          state,
          description: '',
          url: found.web_url,
          commit: head,
        });
      return checks;
    },

    async checkLog({ id }) {
      const [kind, jobId] = id.split('-');
      return kind === 'job'
        ? api.tail(`/projects/${await gitlab.id()}/jobs/${jobId}/trace`).catch(ifUnreadable)
        : null;
    },
  };
}
