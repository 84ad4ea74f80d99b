import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { stateOf } from '../../../src/modules/protocol/task-state.js';
import { cpa, startDaemon } from '../../support/cpa.js';
import type { Person, RepositoryOptions, TestForge } from '../../support/forges/index.js';
import { git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

export const issueAt = (number: number) => ({ kind: 'issue', number }) as const;
export const pullAt = (number: number) => ({ kind: 'pull_request', number }) as const;

/** Many stories share one daemon, and its one worker for the forge. */
export const PATIENT = { interval: 400, timeout: 150_000 };

type Step = { shell?: string; summary?: string; blocked?: string };
type Script = (attempt: number) => Step | void | Promise<Step | void>;

/** Tells the scripted agent what to do, by the task's title, and keeps its prompts. */
async function startDirector() {
  const scripts = new Map<string, Script>();
  const turns: { title: string; prompt: string; at: number }[] = [];
  const server = createServer(async (request, response) => {
    const { title, attempt, prompt } = (await json(request)) as any;
    turns.push({ title, prompt, at: Date.now() });
    response.end(JSON.stringify((await scripts.get(title)?.(attempt)) ?? {}));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { scripts, turns, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** A repository with a protected `main`, and the built command set up for it. */
export async function team(site: TestForge, options: RepositoryOptions = {}, variables = {}) {
  const folder = scratch();
  const repository = await site.createRepository(options);
  const director = await startDirector();
  const env = {
    FORGE_TOKEN: site.token,
    TEST_DIRECTOR: director.url,
    CONTROL_PLANE_AGENT_PLUGINS: fileURLToPath(new URL('scripted-agent.mjs', import.meta.url)),
    CONTROL_PLANE_AGENT_ADAPTER: 'scripted',
    CONTROL_PLANE_AGENT_CONCURRENCY: '4',
    CONTROL_PLANE_FORGE_POLL: '1',
    CONTROL_PLANE_PULL_REQUESTS: 'on',
    CONTROL_PLANE_ISSUE_LABEL: 'agent',
    ...variables,
  };
  let daemon: Awaited<ReturnType<typeof startDaemon>>;
  onTestFinished(() => {
    site.front.fault = undefined;
    expect(site.violations).toEqual([]);
    expect(daemon?.log() ?? '').not.toContain(site.token);
  });
  onTestFailed(() => console.error(daemon?.log()));

  async function api(path: string, body?: object) {
    const key = readFileSync(join(folder, 'data/server/operator.key'), 'utf8').trim();
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const init = body ? { method: 'POST', body: JSON.stringify(body) } : {};
    return (await fetch(`${daemon.url}/api${path}`, { headers, ...init })).json() as any;
  }
  const tasks = async (title?: string) =>
    (await api('/v1/tasks?limit=200')).items.filter((task) => [undefined, task.title].includes(title));
  const botComments = async (place) =>
    (await repository.comments(place)).filter(({ login }) => login === site.bot).map(({ body }) => body);

  /** The newest task with that title, as a test follows it. */
  function follow(title: string, script?: Script) {
    if (script) director.scripts.set(title, script);
    const task = async () => (await tasks(title))[0];
    const turns = () => director.turns.filter((turn) => turn.title === title);
    const standing = async () => api(`/ext/tasks/${(await task())?.id}/forge`);
    const pulls = async () => {
      const branch = `task/${(await task())?.publicId}`;
      return (await repository.pullRequests()).filter((pull) => pull.branch === branch);
    };
    return {
      ...{ task, turns, standing, pulls },
      prompt: () => turns().at(-1)!.prompt,
      /** Waits until it is in `state` after exactly that many turns of the agent. */
      reaches: (state: string, count: number) =>
        expect
          .poll(async () => [await task().then((found) => found && stateOf(found)), turns().length], {
            ...PATIENT,
            message: title,
          })
          .toEqual([state, count]),
      /** Waits until its one pull request shows the branch's tip. */
      async pull() {
        await expect
          .poll(async () => (await standing()).pullRequest, { ...PATIENT, message: title })
          .toBeTruthy();
        const shown = async () => (await pulls()).map(({ head, branch }) => head === repository.tip(branch));
        await expect.poll(shown, { ...PATIENT, message: title }).toEqual([true]);
        return (await pulls())[0];
      },
      async approve() {
        const [{ id }] = (await api(`/v1/approvals?status=pending&taskId=${(await task()).id}`)).items;
        expect(await api(`/v1/approvals/${id}:approve`, {})).toMatchObject({ status: 'approved' });
      },
    };
  }

  /** A person's push. When another story's merge gets in first, it is made again on top. */
  function push(branch: string, changes: Record<string, string>) {
    git(repository.checkout, 'fetch', '-q', 'origin');
    git(repository.checkout, 'switch', '-q', '-C', branch, `origin/${branch}`);
    const builtOn = git(repository.checkout, 'rev-parse', 'HEAD');
    try {
      return repository.commit(changes);
    } catch (error) {
      if (repository.tip(branch) === builtOn) throw error;
      return push(branch, changes);
    }
  }

  return {
    ...{ folder, repository, env, api, tasks, follow, botComments, push },
    daemon: () => daemon,
    async start(args = ['up', '--repo', repository.url], more = {}) {
      return (daemon = await startDaemon(folder, args, { ...env, ...more }));
    },
    cpa: (...args: string[]) => cpa(folder, args, env),
    /** Opens and labels an issue. */
    async issue(title: string, script?: Script, body = 'Please.', by: Person = 'maintainer') {
      const work = follow(title, script);
      const { number, url } = await repository.openIssue(title, body, by);
      await repository.label(number, 'agent');
      return { ...work, number, url, place: issueAt(number) };
    },
    /** Waits until the thread has one comment of the bot, and that matches. */
    says: (place, pattern: RegExp) =>
      expect.poll(() => botComments(place), PATIENT).toEqual([expect.stringMatching(pattern)]),
    /** Waits for that many more polls. */
    async polls(count: number) {
      const made = () => site.front.requests.filter(({ path }) => /\/issues\?.*labels=/.test(path)).length;
      await expect.poll(made).toBeGreaterThanOrEqual(made() + count);
    },
  };
}

export type Team = Awaited<ReturnType<typeof team>>;

/** Runs stories side by side on one daemon, and reports each that fails under its name. */
export async function together(stories: Record<string, () => Promise<void>>) {
  const ends = await Promise.allSettled(Object.values(stories).map((story) => story()));
  const failures = ends.flatMap((end, place) =>
    end.status === 'rejected'
      ? Object.assign(end.reason, { message: `${Object.keys(stories)[place]}: ${end.reason.message}` })
      : [],
  );
  if (failures.length > 0)
    throw new AggregateError(failures, failures.map(({ message }) => message).join('\n'));
}
