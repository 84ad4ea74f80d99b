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
import {
  type Answer,
  type Call,
  ok,
  page,
  refusal,
  routeOf,
  type Routes,
  startFakeSite,
} from './fake-site.js';

const DRAFT = /^Draft:\s*/i;
const NOT_FOUND = refusal(404, '404 Not found');
const STATUSES = {
  closed: 'not_open',
  draft: 'draft_status',
  conflict: 'conflict',
  check: 'ci_must_pass',
  approval: 'not_approved',
};
const JOB_STATES = { pending: 'running', success: 'success', failure: 'failed' };
const EDITS = { title: 'changed title from **old** to **new**', body: 'changed the description' };

const user = (username: string) => ({ id: accountId(username), username });

const note = ({ id, by, at, editedAt, body }: Comment, system = false) => ({
  id,
  author: user(by),
  body,
  system,
  created_at: at,
  updated_at: editedAt ?? at,
});

const issue = (repository: FakeRepository, item: Item) => ({
  id: item.id,
  iid: item.number,
  title: item.title,
  description: item.body || null,
  author: user(item.by),
  state: item.state === 'open' ? 'opened' : item.state,
  labels: item.labels,
  web_url: repository.issueUrl(item.number),
  updated_at: item.updatedAt,
});

/** A list does not work out whether each can be merged. */
const listed = (repository: FakeRepository, item: Pull) => ({
  ...issue(repository, item),
  title: (item.draft ? 'Draft: ' : '') + item.title,
  web_url: repository.issueUrl(item.number).replace('/issues/', '/merge_requests/'),
  sha: item.head,
  source_branch: item.branch,
  target_branch: item.base,
  source_project_id: repository.id,
  merge_commit_sha: item.mergeCommit,
  has_conflicts: false,
  merge_when_pipeline_succeeds: item.autoMerge ?? false,
  detailed_merge_status: 'unchecked',
});

async function mergeRequest(repository: FakeRepository, item: Pull) {
  const obstacle = await repository.obstacle(item);
  const checks = repository.checksOf(item.head);
  const worst = (['pending', 'failure', 'success'] as const).find((state) =>
    checks.some((check) => check.state === state),
  );
  const id = repository.checks.find(({ commit }) => commit === item.head)?.id;
  return {
    ...listed(repository, item),
    has_conflicts: obstacle === 'conflict',
    detailed_merge_status: obstacle ? STATUSES[obstacle] : 'mergeable',
    head_pipeline: worst
      ? {
          id,
          project_id: repository.id,
          sha: item.head,
          ref: item.branch,
          status: JOB_STATES[worst],
          web_url: `http://127.0.0.1/pipelines/${id}`,
        }
      : null,
  };
}

const job = ({ id, name, state }: Check) => ({
  id,
  name,
  status: JOB_STATES[state],
  allow_failure: false,
  web_url: `http://127.0.0.1/jobs/${id}`,
});

function notes(item: Item | Pull) {
  const edits = item.events.flatMap((event) =>
    event.kind === 'title' || event.kind === 'body'
      ? [note({ ...event, body: EDITS[event.kind] }, true)]
      : [],
  );
  const reviews = ('reviews' in item ? item.reviews : []).flatMap((review) => [
    ...review.inline.map((each) => ({
      ...note(each),
      position: { old_path: each.path, new_path: each.path, old_line: null, new_line: each.line },
    })),
    ...(review.body ? [note(review)] : []),
    ...(review.verdict === 'comment'
      ? []
      : [
          note(
            {
              ...review,
              id: review.id + 1e6,
              body: review.verdict === 'approve' ? 'approved this merge request' : 'requested changes',
            },
            true,
          ),
        ]),
  ]);
  return [...item.comments.map((each) => note(each)), ...edits, ...reviews];
}

const itemOf = ({ params }: Call, repository: FakeRepository) =>
  repository.find({
    kind: params.kind === 'issues' ? 'issue' : 'pull_request',
    number: Number(params.iid),
  }) as Pull;

const content = ({ title, description = '', target_branch }: any) => ({
  title: title.replace(DRAFT, ''),
  draft: DRAFT.test(title),
  body: description,
  base: target_branch,
});

const P = '/projects/{id}';

const ROUTES: Routes = {
  'GET /version': () => ok({ version: '19.6.0', revision: 'abc' }),
  'GET /user': ({ login }) => ok({ ...user(login!), bot: false }),
  'GET /personal_access_tokens/self': () => ok({ scopes: ['api'] }),
  [`GET ${P}`]: (_, { id }) =>
    ok({ id, default_branch: 'main', archived: false, merge_requests_template: null }),
  [`GET ${P}/repository/branches/{branch}`]: ({ params }, repository) =>
    repository.tip(params.branch)
      ? ok({ can_push: params.branch !== 'main' || !repository.rules })
      : NOT_FOUND,
  [`GET ${P}/members/all/{user}`]: ({ params }) => {
    const login = ACCOUNTS[Number(params.user) - 1];
    return login ? ok({ access_level: mayWrite(login) ? 30 : 20 }) : NOT_FOUND;
  },
  [`GET ${P}/templates/merge_requests`]: async (call, repository) =>
    page(
      call,
      (await repository.file('.gitlab/merge_request_templates/Default.md'))
        ? [{ key: 'Default', name: 'Default' }]
        : [],
    ),
  [`GET ${P}/templates/merge_requests/{name}`]: async ({ params }, repository) =>
    ok({ content: await repository.file(`.gitlab/merge_request_templates/${params.name}.md`) }),

  [`GET ${P}/issues`]: (call, repository) =>
    page(
      call,
      repository.issues
        .filter(({ state, labels }) => state === 'open' && labels.includes(call.query.labels))
        .map((item) => issue(repository, item))
        .reverse(),
    ),
  [`GET ${P}/issues/{iid}`]: (call, repository) => ok(issue(repository, itemOf(call, repository))),
  [`GET ${P}/issues/{iid}/resource_label_events`]: (call, repository) =>
    page(
      call,
      itemOf(call, repository)
        .events.filter(({ label }) => label)
        .map(({ id, by, at, kind, label }) => ({
          id,
          user: user(by),
          created_at: at,
          action: kind === 'label' ? 'add' : 'remove',
          label: { name: label },
        })),
    ),
  [`GET ${P}/{kind}/{iid}/discussions`]: (call, repository) =>
    page(
      call,
      notes(itemOf(call, repository)).map((each) => ({ notes: [each] })),
    ),
  [`POST ${P}/{kind}/{iid}/notes`]: (call, repository) =>
    ok(note(repository.addComment(itemOf(call, repository), call.body.body, call.login!)), 201),
  [`PUT ${P}/{kind}/{iid}/notes/{note}`]: (call, repository) => {
    const found = itemOf(call, repository).comments.find(({ id }) => id === Number(call.params.note));
    return found ? ok(note(Object.assign(found, call.body, { editedAt: repository.act('').at }))) : NOT_FOUND;
  },

  [`GET ${P}/merge_requests`]: (call, repository) => {
    const { source_branch, order_by } = call.query;
    const found = repository.pulls
      .filter(({ branch }) => !source_branch || branch === source_branch)
      .reverse();
    if (order_by === 'updated_at') found.sort((one, other) => other.updatedAt.localeCompare(one.updatedAt));
    return page(
      call,
      found.map((item) => listed(repository, item)),
    );
  },
  [`POST ${P}/merge_requests`]: async ({ body, login }, repository) => {
    const branch = body.source_branch;
    if (!repository.tip(branch)) return refusal(400, { source_branch: ['does not exist'] });
    if (repository.pulls.some((each) => each.branch === branch && each.state === 'open'))
      return refusal(409, ['Another open merge request already exists for this source branch']);
    return ok(listed(repository, repository.addPull(login!, { branch, ...content(body) })), 201);
  },
  [`GET ${P}/merge_requests/{iid}`]: async (call, repository) =>
    ok(await mergeRequest(repository, itemOf(call, repository))),
  [`PUT ${P}/merge_requests/{iid}`]: (call, repository) => {
    const found = itemOf(call, repository);
    if (!call.body.state_event) Object.assign(found, content(call.body));
    else if (found.state === 'open') found.state = 'closed';
    repository.touch(found);
    return ok(listed(repository, found));
  },
  [`PUT ${P}/merge_requests/{iid}/merge`]: async (call, repository) => {
    const found = itemOf(call, repository);
    const { sha, squash, merge_commit_message } = call.body;
    if (await repository.obstacle(found)) return refusal(405, '405 Method Not Allowed');
    if (sha !== found.head) return refusal(409, `SHA does not match HEAD of source branch: ${found.head}`);
    await repository.merge(found.number, squash ? 'squash' : 'merge', merge_commit_message);
    return ok(listed(repository, found));
  },
  [`POST ${P}/merge_requests/{iid}/cancel_merge_when_pipeline_succeeds`]: (call, repository) => {
    const found = itemOf(call, repository);
    if (!found.autoMerge) return refusal(406, "Can't cancel the automatic merge");
    return ok(listed(repository, Object.assign(found, { autoMerge: false })));
  },

  [`GET ${P}/pipelines/{pipeline}/jobs`]: (call, repository) => {
    const { commit } = repository.checks.find(({ id }) => id === Number(call.params.pipeline))!;
    return page(
      call,
      repository
        .checksOf(commit)
        .filter(({ log }) => log !== undefined)
        .map(job),
    );
  },
  [`GET ${P}/pipelines/{pipeline}/bridges`]: () => ok([]),
  [`GET ${P}/repository/commits/{sha}/statuses`]: (call, repository) =>
    page(
      call,
      repository.checksOf(call.params.sha).map((check) => ({
        ...job(check),
        description: check.description,
        target_url: `http://127.0.0.1/ci/${check.id}`,
      })),
    ),
  [`GET ${P}/jobs/{job}/trace`]: ({ params }, { checks }) => {
    const log = checks.find(({ id }) => id === Number(params.job))?.log;
    return log === undefined ? NOT_FOUND : ok(log);
  },
};

/** A stateful GitLab, written from its documentation. A line that it would run as a quick action is a violation. */
export async function startGitLab() {
  async function answer(call: Call): Promise<Answer> {
    const route = routeOf(ROUTES, call, '/api/v4');
    if (!route) return NOT_FOUND;
    if (!call.login) return refusal(401, '401 Unauthorized');
    const { id, iid } = call.params;
    const repository = site.repositories.find((each) => [String(each.id), each.path].includes(id))!;
    call.params.kind ??= route.includes('/issues') ? 'issues' : 'merge_requests';
    if (id && (!repository || (iid && !itemOf(call, repository)))) return NOT_FOUND;
    const posted = (call.body?.body ?? call.body?.description ?? '').replaceAll('\r', '');
    if (/^\/[a-z]/im.test(posted)) site.violations.push(`A quick action was posted: ${posted}`);
    repository?.followPushes();
    return ROUTES[route](call, repository);
  }

  const site = await startFakeSite(
    'gitlab',
    { owner: 'team/backend', issuePath: '/-/issues', sharedNumbers: false },
    answer,
  );
  return site;
}
