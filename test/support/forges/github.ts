import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buildSchema, graphql, type GraphQLSchema } from 'graphql';
import { type Answer, type Call, ok, refusal, routeOf, type Routes, startFakeSite } from './fake-site.js';
import { GitHubDescription, readGitHubApi } from './github-description.js';
import { REPOSITORY_ROUTES, user } from './github-routes.js';

const APP = 'runner-app[bot]';

/** A stateful GitHub Enterprise Server. Each request and answer is checked against GitHub's own descriptions. */
export async function startGitHub() {
  const description = new GitHubDescription();
  const keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const app = {
    id: '42',
    privateKey: keys.privateKey.export({ type: 'pkcs1', format: 'pem' }) as string,
    tokenSeconds: 3600,
  };
  let schema: GraphQLSchema | undefined;

  /** Logs lie on another origin, which must not get the token. */
  const storage = createServer(({ url, headers }, response) => {
    if (headers.authorization) site.violations.push('The token followed a redirect to another origin');
    const [, repository, job] = url!.split('/').map(Number);
    response.end(site.repositories[repository - 1].checks.find(({ id }) => id === job)?.log);
  }).listen(0, '127.0.0.1');
  await once(storage, 'listening');

  const isApp = ({ headers }: Call) => {
    const [header, claims, signature = ''] = headers.authorization?.replace('Bearer ', '').split('.') ?? [];
    return verify(
      'sha256',
      Buffer.from(`${header}.${claims}`),
      keys.publicKey,
      Buffer.from(signature, 'base64url'),
    );
  };

  const routes: Routes = {
    'GET /meta': () => ok({ verifiable_password_authentication: true }),
    'GET /user': ({ login }) =>
      login === APP ? refusal(403, 'Resource not accessible by integration') : ok(user(login!)),
    'GET /users/{username}': ({ params }) => ok(user(params.username)),
    'GET /repos/{owner}/{repo}/installation': () => ok({ id: 7, app_slug: 'runner-app' }),
    'POST /app/installations/{installation_id}/access_tokens': () => {
      const token = `made-up-${randomBytes(12).toString('hex')}`;
      site.tokens.set(token, APP);
      return ok({ token, expires_at: new Date(Date.now() + app.tokenSeconds * 1000).toISOString() }, 201);
    },
    'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs': ({ params }, { id }) => ({
      status: 302,
      headers: {
        location: `http://127.0.0.1:${(storage.address() as AddressInfo).port}/${id}/${params.job_id}`,
      },
    }),
    ...REPOSITORY_ROUTES,
  };

  const changePull =
    (change: object) =>
    ({ input }: any) => {
      const [id, number] = (input.pullRequestId ?? input.id).split(':').map(Number);
      const repository = site.repositories[id - 1];
      const pull = repository.pull(number);
      if (input.expectedHeadOid && input.expectedHeadOid !== pull.head) throw new Error('The head has moved');
      repository.touch(Object.assign(pull, change));
      return {};
    };
  const rootValue = {
    convertPullRequestToDraft: changePull({ draft: true }),
    markPullRequestReadyForReview: changePull({ draft: false }),
    enqueuePullRequest: changePull({ queued: true }),
    dequeuePullRequest: changePull({ queued: false }),
    disablePullRequestAutoMerge: changePull({ autoMerge: false }),
    repository({ owner, name }: any) {
      const repository = site.repositories.find(({ path }) => path === `${owner}/${name}`)!;
      return {
        issue({ number }: any) {
          const edit = repository
            .find({ kind: 'issue', number })
            .events.findLast(({ kind }) => kind === 'body');
          return {
            lastEditedAt: edit?.at,
            editor: edit && { __typename: 'User', login: edit.by, databaseId: user(edit.by).id },
          };
        },
        pullRequest({ number }: any) {
          const { queued, autoMerge, updatedAt } = repository.pull(number);
          return {
            id: `${repository.id}:${number}`,
            mergeQueueEntry: queued ? { id: 'entry' } : null,
            autoMergeRequest: autoMerge ? { enabledAt: updatedAt } : null,
          };
        },
        async pullRequestTemplates() {
          const body = await repository.file('.github/pull_request_template.md');
          return body === null ? [] : [{ filename: 'pull_request_template.md', body }];
        },
      };
    },
  };

  async function answer(call: Call): Promise<Answer> {
    const route = routeOf(routes, call, '/api/v3');
    if (!(route?.includes('installation') ? isApp(call) : call.login)) return refusal(401, 'Bad credentials');
    if (call.url.pathname === '/api/graphql') {
      schema ??= buildSchema(readGitHubApi('schema.graphql'), { assumeValid: true });
      const result = await graphql({
        schema,
        rootValue,
        source: call.body.query,
        variableValues: call.body.variables,
      });
      if (result.data === undefined) site.violations.push(`GraphQL: ${result.errors}`);
      return ok(result);
    }
    const { owner, repo, issue_number, pull_number } = call.params;
    const repository = site.repositories.find(({ path }) => path === `${owner}/${repo}`)!;
    const number = Number(issue_number ?? pull_number ?? 0);
    if (!route || (repo && (!repository || number > repository.issues.length + repository.pulls.length)))
      return refusal(404, 'Not Found');
    description.checkRequest(route, call);
    repository?.followPushes();
    const given = await routes[route](call, repository);
    // The description leaves 404 out for some calls that give it, such as an edit of a deleted comment.
    return given.status === 404 ? given : description.completeAnswer(route, given);
  }

  const site = await startFakeSite(
    'github',
    { owner: 'team', issuePath: '/issues', sharedNumbers: true },
    answer,
  );
  return { ...site, app, stop: () => (storage.close().closeAllConnections(), site.stop()) };
}
