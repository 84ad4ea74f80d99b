import { vi } from 'vitest';
import { type Gitea, startGitea } from '../gitea.js';
import { startFront } from './front.js';
import type { RepositoryOptions, TestForge, TestRepository } from './test-forge.js';

const WORKFLOW =
  'name: ci\non: [pull_request]\njobs:\n  test:\n    runs-on: host\n    steps:\n      - run: make test\n';
const VERDICTS = { approve: 'APPROVED', request_changes: 'REQUEST_CHANGES', comment: 'COMMENT' };
const DRAFT = /^WIP: /;

/** A real Gitea with three people beside the bot. */
export async function startTestGitea(): Promise<TestForge & { gitea: Gitea }> {
  const gitea = await startGitea({ actions: true, people: ['maintainer', 'reviewer', 'stranger'] });
  const front = await startFront(Number(new URL(gitea.url).port));
  let count = 0;
  return {
    kind: 'gitea',
    gitea,
    bot: gitea.user,
    token: gitea.token,
    front,
    violations: [],
    createRepository: (options = {}) => createRepository(gitea, front.url, `service-${++count}`, options),
    stop: () => (front.close(), gitea.stop()),
  };
}

async function createRepository(
  gitea: Gitea,
  site: string,
  name: string,
  { files = { 'README.md': 'Hello\n' }, ci, owner: whose }: RepositoryOptions,
): Promise<TestRepository> {
  const owner = whose === 'maintainer' ? whose : gitea.user;
  const made = await gitea.createRepository(
    name,
    { ...files, ...(ci && { '.gitea/workflows/ci.yml': WORKFLOW }) },
    owner,
  );
  const as =
    (person = 'maintainer') =>
    (path: string, body?: object, method?: string) =>
      gitea.as(person)(made.apiPath + path, body, method);
  const rights = { [gitea.user]: 'write', maintainer: 'admin', reviewer: 'write', stranger: 'read' };
  for (const [person, permission] of Object.entries(rights)) {
    if (person !== owner) await as(owner)(`/collaborators/${person}`, { permission }, 'PUT');
  }
  // Gitea would take a second label of the same name from two people who act at once.
  const labels: Record<string, Promise<number>> = {};
  const labelId = (name: string) =>
    (labels[name] ??= as()('/labels', { name, color: '#336699' }).then(({ id }) => id));
  let runner: ReturnType<typeof registerRunner> | undefined;

  return {
    url: `${site}/${owner}/${name}.git`,
    checkout: made.checkout,
    commit: made.commit,
    tip: made.tip,
    protect: ({ approvals = 0, check } = {}) =>
      as()('/branch_protections', {
        rule_name: 'main',
        enable_push: false,
        required_approvals: approvals,
        enable_status_check: !!check,
        status_check_contexts: check ? [`*${check}*`] : [],
      }),
    async openIssue(title, body, by) {
      const { number } = await as(by)('/issues', { title, body });
      return { number, url: `${site}/${owner}/${name}/issues/${number}` };
    },
    editIssue: (number, change, by) => as(by)(`/issues/${number}`, change, 'PATCH'),
    label: async (number, label, by) =>
      as(by)(`/issues/${number}/labels`, { labels: [await labelId(label)] }),
    unlabel: async (number, label) =>
      as()(`/issues/${number}/labels/${await labelId(label)}`, undefined, 'DELETE'),
    close: ({ number }) => as()(`/issues/${number}`, { state: 'closed' }, 'PATCH'),
    reopen: ({ number }) => as()(`/issues/${number}`, { state: 'open' }, 'PATCH'),
    isOpen: async (number) => (await as()(`/issues/${number}`)).state === 'open',
    comment: ({ number }, body, by) => as(by)(`/issues/${number}/comments`, { body }),
    comments: async ({ number }) =>
      (await as()(`/issues/${number}/comments`)).map(({ id, user, body }: any) => ({
        id: String(id),
        login: user.login,
        body,
      })),
    deleteComment: (_place, id) => as()(`/issues/comments/${id}`, undefined, 'DELETE'),
    pullRequests: async () =>
      (await as()('/pulls?state=all&sort=oldest&limit=50')).map(
        ({ number, title, body, state, merged, head }: any) => ({
          number,
          title: title.replace(DRAFT, ''),
          body,
          draft: DRAFT.test(title),
          state: merged ? 'merged' : state,
          branch: head.label,
          head: head.sha,
        }),
      ),
    openPullRequest: async (head, title) =>
      (await patiently(() => as()('/pulls', { head, base: 'main', title }))).number,
    review: (number, { verdict, body = '', inline = [] }, by) =>
      as(by)(`/pulls/${number}/reviews`, {
        event: VERDICTS[verdict],
        body,
        comments: inline.map(({ path, line, body }) => ({ path, new_position: line, body })),
      }),
    merge: (number, method) => patiently(() => as()(`/pulls/${number}/merge`, { Do: method })),
    setStatus: (commit, context, state, description = '') =>
      as()(`/statuses/${commit}`, { context, state, description, target_url: 'http://127.0.0.1/ci' }),
    async runJob(commit, result) {
      runner ??= registerRunner(
        gitea.url,
        (await as(owner)('/actions/runners/registration-token', {})).token,
      );
      await (
        await runner
      )(commit, result);
    },
  };
}

/** Gitea takes a moment to see a push. */
const patiently = <Value>(call: () => Promise<Value>) => vi.waitFor(call, { timeout: 60_000, interval: 200 });

/** Stands in for a runner of Gitea Actions: it takes a job and reports a result, and runs nothing. */
async function registerRunner(site: string, token: string) {
  const headers: Record<string, string> = { 'content-type': 'application/json' };
  const call = async (method: string, body: object): Promise<any> => {
    const response = await fetch(`${site}/api/actions/runner.v1.RunnerService/${method}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
    return response.json();
  };
  const { runner } = await call('Register', { name: 'stand-in', token, labels: ['host'] });
  Object.assign(headers, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });

  return async (commit: string, { passed, log }: { passed: boolean; log: string }) => {
    const { id } = await patiently(async () => {
      const { task } = await call('FetchTask', { tasksVersion: 0 });
      if (task?.context.event.pull_request.head.sha !== commit) throw new Error(`No job waits for ${commit}`);
      return task;
    });
    const time = new Date().toISOString();
    await call('UpdateLog', {
      taskId: id,
      index: 0,
      rows: log.split('\n').map((content) => ({ time, content })),
      noMore: true,
    });
    await call('UpdateTask', {
      state: { id, result: passed ? 'RESULT_SUCCESS' : 'RESULT_FAILURE', stoppedAt: time },
    });
  };
}
