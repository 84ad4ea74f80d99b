import {
  accountId,
  ACCOUNTS,
  type Check,
  type Comment,
  type FakeRepository,
  type Item,
  mayWrite,
  type Pull,
} from './fake-repository.js';
import { ok, page, refusal, type Routes } from './fake-site.js';

export const user = (login: string) => ({
  id: accountId(login),
  login,
  type: login.endsWith('[bot]') ? 'Bot' : 'User',
});

const comment = ({ id, by, at, editedAt, body }: Comment) => ({
  id,
  user: user(by),
  body,
  created_at: at,
  updated_at: editedAt ?? at,
});

const issue = (repository: FakeRepository, item: Item) => ({
  ...comment(item),
  number: item.number,
  title: item.title,
  body: item.body || null,
  html_url: repository.issueUrl(item.number),
  state: item.state === 'open' ? 'open' : 'closed',
  labels: item.labels.map((name) => ({ name })),
  updated_at: item.updatedAt,
});

const pull = (repository: FakeRepository, item: Pull) => ({
  ...issue(repository, item),
  node_id: `${repository.id}:${item.number}`,
  html_url: repository.issueUrl(item.number).replace('/issues/', '/pull/'),
  draft: item.draft,
  head: { ref: item.branch, sha: item.head },
  base: { ref: item.base },
  merged_at: item.mergeCommit && item.updatedAt,
  merge_commit_sha: item.mergeCommit ?? 'f'.repeat(40),
});

const job = ({ id, name, commit, state }: Check) => ({
  id,
  name,
  head_sha: commit,
  status: state === 'pending' ? 'in_progress' : 'completed',
  conclusion: state === 'pending' ? null : state,
  html_url: `http://127.0.0.1/job/${id}`,
});

const EVENTS = { label: 'labeled', unlabel: 'unlabeled', title: 'renamed' };
const VERDICTS = { approve: 'APPROVED', request_changes: 'CHANGES_REQUESTED', comment: 'COMMENTED' };
const OBSTACLES = {
  closed: 'Pull Request is not mergeable',
  conflict: 'Pull Request is not mergeable',
  draft: 'Pull Request is still a draft',
  check: 'Required status check is expected.',
  approval: 'At least 1 approving review is required by reviewers with write access.',
};
const NOT_FOUND = refusal(404, 'Not Found');

/** To GitHub a pull request is an issue too. */
const itemsOf = ({ issues, pulls }: FakeRepository) => [...issues, ...pulls];
const itemOf = (repository: FakeRepository, number: string) =>
  itemsOf(repository).find((item) => item.number === Number(number))!;
const asIssue = (repository: FakeRepository, item: Item) => ({
  ...issue(repository, item),
  ...('branch' in item && { pull_request: {} }),
});
const jobsOf = (repository: FakeRepository, commit: string) =>
  repository.checksOf(commit).filter(({ log }) => log !== undefined);
const R = '/repos/{owner}/{repo}';

export const REPOSITORY_ROUTES: Routes = {
  [`GET ${R}`]: ({ login }, { path }) =>
    ok({
      full_name: path,
      default_branch: 'main',
      private: true,
      permissions: { admin: false, pull: true, push: login === 'runner' },
    }),
  [`GET ${R}/branches/{branch}`]: ({ params }, repository) =>
    repository.tip(params.branch)
      ? ok({ name: params.branch, protected: params.branch === 'main' && !!repository.rules })
      : NOT_FOUND,
  [`GET ${R}/collaborators/{username}/permission`]: ({ params: { username } }) =>
    ACCOUNTS.includes(username)
      ? ok({ permission: mayWrite(username) ? 'write' : 'read' })
      : refusal(404, `${username} is not a user`),

  [`GET ${R}/issues`]: (call, repository) => {
    const { labels } = call.query;
    const found = itemsOf(repository).filter(
      (item) =>
        item.state === 'open' &&
        (!labels || item.labels.some((name) => name.toLowerCase() === labels.toLowerCase())),
    );
    return page(
      call,
      found.reverse().map((item) => asIssue(repository, item)),
    );
  },
  [`PATCH ${R}/issues/comments/{comment_id}`]: ({ params, body }, repository) => {
    const found = itemsOf(repository)
      .flatMap(({ comments }) => comments)
      .find(({ id }) => id === Number(params.comment_id));
    return found ? ok(comment(Object.assign(found, body, { editedAt: repository.act('').at }))) : NOT_FOUND;
  },
  [`GET ${R}/issues/{issue_number}`]: ({ params }, repository) =>
    ok(asIssue(repository, itemOf(repository, params.issue_number))),
  [`GET ${R}/issues/{issue_number}/events`]: (call, repository) =>
    page(
      call,
      itemOf(repository, call.params.issue_number).events.flatMap(({ id, by, at, kind, label }) =>
        kind === 'body'
          ? []
          : [{ id, event: EVENTS[kind], actor: user(by), created_at: at, label: { name: label ?? '' } }],
      ),
    ),
  [`GET ${R}/issues/{issue_number}/comments`]: (call, repository) =>
    page(call, itemOf(repository, call.params.issue_number).comments.map(comment)),
  [`POST ${R}/issues/{issue_number}/comments`]: ({ params, body, login }, repository) =>
    body.body.length > 65_536
      ? refusal(422, 'Body is too long (maximum is 65536 characters)')
      : ok(comment(repository.addComment(itemOf(repository, params.issue_number), body.body, login!)), 201),

  [`GET ${R}/pulls`]: (call, repository) => {
    const { state = 'open', head, sort } = call.query;
    const found = repository.pulls
      .filter(
        (each) =>
          (state === 'all' || each.state === state) &&
          (!head || head === `${call.params.owner}:${each.branch}`),
      )
      .reverse();
    if (sort === 'updated') found.sort((one, other) => other.updatedAt.localeCompare(one.updatedAt));
    return page(call, found, (items) => items.map((item) => pull(repository, item)));
  },
  [`POST ${R}/pulls`]: (
    { body: { head: branch, base, title, body = '', draft = false }, login },
    repository,
  ) => {
    const invalid = (message: string) =>
      ok({ message: 'Validation Failed', errors: [{ code: 'custom', message }] }, 422);
    if (!repository.tip(branch) || !repository.tip(base)) return invalid('The head or the base is invalid');
    if (body.length > 65_536) return invalid('Body is too long');
    if (repository.pulls.some((each) => each.branch === branch && each.state === 'open'))
      return invalid(`A pull request already exists for ${branch}.`);
    return ok(pull(repository, repository.addPull(login!, { branch, base, title, body, draft })), 201);
  },
  [`GET ${R}/pulls/{pull_number}`]: async ({ params }, repository) => {
    const found = repository.pull(Number(params.pull_number));
    return ok({
      ...pull(repository, found),
      merged: found.state === 'merged',
      mergeable: found.state === 'open' ? !(await repository.conflicts(found)) : null,
    });
  },
  [`PATCH ${R}/pulls/{pull_number}`]: ({ params, body }, repository) => {
    const found = repository.pull(Number(params.pull_number));
    repository.touch(Object.assign(found, body, found.mergeCommit && { state: 'merged' }));
    return ok(pull(repository, found));
  },
  [`GET ${R}/pulls/{pull_number}/reviews`]: (call, repository) =>
    page(
      call,
      repository.pull(Number(call.params.pull_number)).reviews.map(({ id, by, at, body, verdict }) => ({
        id,
        user: user(by),
        body,
        state: VERDICTS[verdict],
        submitted_at: at,
      })),
    ),
  [`GET ${R}/pulls/{pull_number}/comments`]: (call, repository) =>
    page(
      call,
      repository.pull(Number(call.params.pull_number)).reviews.flatMap(({ id, inline }) =>
        inline.map((each) => ({
          ...comment(each),
          pull_request_review_id: id,
          path: each.path,
          line: each.line,
          side: 'RIGHT',
          diff_hunk: `@@ -0,0 +${each.line} @@`,
        })),
      ),
    ),
  [`PUT ${R}/pulls/{pull_number}/merge`]: async ({ params, body }, repository) => {
    const found = repository.pull(Number(params.pull_number));
    if (body.sha !== found.head)
      return refusal(409, 'Head branch was modified. Review and try the merge again.');
    const obstacle = await repository.obstacle(found);
    if (obstacle) return refusal(405, OBSTACLES[obstacle]);
    if (repository.mergeQueue)
      return refusal(
        405,
        'Repository rule violations found\n\nChanges must be made through the merge queue\n\n',
      );
    await repository.merge(found.number, body.merge_method, `${body.commit_title}\n\n${body.commit_message}`);
    return ok({ sha: found.mergeCommit, merged: true });
  },

  [`GET ${R}/commits/{ref}/check-runs`]: (call, repository) =>
    page(call, jobsOf(repository, call.params.ref), (items) => ({
      check_runs: items.map((item) => ({ ...job(item), app: { slug: 'github-actions' } })),
    })),
  [`GET ${R}/commits/{ref}/status`]: (call, repository) =>
    page(
      call,
      repository.checksOf(call.params.ref).filter(({ log }) => log === undefined),
      (items) => ({
        state: 'pending',
        statuses: items.map(({ id, name, state, description }) => ({
          id,
          context: name,
          state,
          description,
          target_url: `http://127.0.0.1/ci/${id}`,
        })),
      }),
    ),
  [`GET ${R}/actions/runs`]: (call, repository) =>
    page(call, jobsOf(repository, call.query.head_sha), (items) => ({
      workflow_runs: items.map(({ id }) => ({ id })),
    })),
  [`GET ${R}/actions/runs/{run_id}/jobs`]: ({ params }, { checks }) =>
    ok({ jobs: checks.filter(({ id }) => id === Number(params.run_id)).map(job) }),
};
