import { allPages, type ForgeCheck, type CheckCalls, ifUnreadable } from 'control-plane-agent/plugin';
import { z } from 'zod';
import { type RepositoryApi, text } from './repository-api.js';

/** A check run, or a job of a workflow run. */
const job = z.object({
  id: z.number(),
  name: z.string(),
  head_sha: z.string(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullable(),
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: text, summary: text }).optional(),
});

const status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: z.string().nullable(),
});

const checkRunPage = z.object({ check_runs: z.array(job) }).transform((page) => page.check_runs);
const jobPage = z.object({ jobs: z.array(job) }).transform((page) => page.jobs);
const runPage = z
  .object({ workflow_runs: z.array(z.object({ id: z.number() })) })
  .transform((page) => page.workflow_runs);
const statusPage = z.object({ statuses: z.array(status) }).transform((page) => page.statuses);

/** Any other end, such as a cancelled job or one that waits for approval, says nothing of the code. */
const STATES: Readonly<Record<string, ForgeCheck['state']>> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
  startup_failure: 'failed',
};

function toCheck(
  { id, name, head_sha, conclusion, html_url, output }: z.output<typeof job>,
  kind: 'job' | 'check',
): ForgeCheck {
  return {
    id: `${kind}-${id}`,
    name,
    state: STATES[conclusion ?? ''] ?? 'pending',
    description: [output?.title, output?.summary].filter(Boolean).join('\n'),
    url: html_url,
    commit: head_sha,
  };
}

export function checkCalls(github: RepositoryApi): CheckCalls {
  /** A check run of Actions has the id of its job, by which the log is asked for. */
  async function checkRuns(commit: string): Promise<ForgeCheck[]> {
    const runs = await allPages(
      github.pages(`/commits/${commit}/check-runs`, { filter: 'latest' }),
      checkRunPage,
    );
    return runs.map((run) => toCheck(run, run.app?.slug === 'github-actions' ? 'job' : 'check'));
  }

  /** For a fine-grained token, which cannot read check runs. */
  async function workflowJobs(commit: string): Promise<ForgeCheck[]> {
    const checks: ForgeCheck[] = [];
    for (const { id } of await allPages(github.pages('/actions/runs', { head_sha: commit }), runPage)) {
      const jobs = await allPages(github.pages(`/actions/runs/${id}/jobs`), jobPage);
      checks.push(...jobs.map((each) => toCheck(each, 'job')));
    }
    return checks;
  }

  async function statuses(commit: string): Promise<ForgeCheck[]> {
    const found = await allPages(github.pages(`/commits/${commit}/status`), statusPage);
    return found.map(({ id, context, state, description, target_url }) => ({
      id: `status-${id}`,
      name: context,
      state: STATES[state] ?? 'pending',
      description,
      url: target_url,
      commit,
    }));
  }

  return {
    async checks({ head }) {
      const jobs =
        (await checkRuns(head).catch(ifUnreadable)) ?? (await workflowJobs(head).catch(ifUnreadable));
      return [...(jobs ?? []), ...((await statuses(head).catch(ifUnreadable)) ?? [])];
    },

    async checkLog({ id }) {
      const [kind, jobId] = id.split('-');
      return kind === 'job'
        ? github.api.tail(`${github.prefix}/actions/jobs/${jobId}/logs`).catch(ifUnreadable)
        : null;
    },
  };
}
