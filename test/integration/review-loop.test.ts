import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { stateOf } from '../../src/modules/protocol/task-state.js';
import { skillOperator } from '../skills/support.js';
import { cpa, startDaemon } from '../support/cpa.js';
import { git } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { type Gitea, startGitea } from '../support/gitea.js';

/** An agent that does as its prompt says: a first draft, a reviewer's wish, or the resolution of a conflict. */
const AGENT = `case "$(cat)" in
  *'git merge main'*)
    git merge main && exit 1
    echo 'Hello, base and task' > README.md && git commit -qam Resolve ;;
  *'Say it louder'*) echo 'HELLO, TASK' > README.md ;;
  *) echo 'Hello, task' > README.md ;;
esac`;

let gitea: Gitea;
beforeAll(async () => void (gitea = await startGitea()));
afterAll(() => gitea.stop());

async function setUp(name: string) {
  const folder = scratch();
  const repository = await gitea.createRepository(name);
  const daemon = await startDaemon(folder, ['up', '--repo', repository.urlWithToken], {
    CONTROL_PLANE_AGENT_ADAPTER: 'command',
    CONTROL_PLANE_COMMAND: AGENT,
  });
  const task = async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await cpa(folder, ['task', ...args]);
    expect(exitCode, stderr).toBe(0);
    expect(stdout + stderr + daemon.log()).not.toContain(gitea.token);
    return stdout;
  };
  const { api } = skillOperator(folder);
  const progress = async () => {
    const { items } = await api(`/v1/runs?taskId=${(await api('/v1/tasks/T-1')).id}`);
    return [stateOf(await api('/v1/tasks/T-1')), items.map(({ status }: any) => status)];
  };
  /** Waits until the task is in `state` after exactly that many runs. */
  const reaches = (state: string, runs: number) =>
    expect.poll(progress, { interval: 200 }).toEqual([state, Array(runs).fill('succeeded')]);
  const onMain = (...args: string[]) => (
    git(repository.checkout, 'pull', '-q', 'origin', 'main'),
    git(repository.checkout, ...args)
  );

  await task('add', 'Greet the task', '--id', 'T-1');
  await reaches('review', 1);
  return { repository, task, reaches, onMain };
}

describe('review and merge by CLI, with Gitea as the forge', () => {
  it('sends work back, and merges the second attempt', async () => {
    const { repository, task, reaches, onMain } = await setUp('loop');
    await task('reject', 'T-1', '-m', 'Say it louder');
    await reaches('review', 2);
    expect(repository.tip('main')).toBe(repository.first);

    await task('approve', 'T-1');
    await reaches('done', 2);
    expect(onMain('show', 'HEAD:README.md')).toBe('HELLO, TASK');
    const parents = `${repository.first} ${repository.tip('task/T-1')}`;
    expect(onMain('log', '-1', '--format=%P|%s')).toBe(`${parents}|Merge T-1: Greet the task`);
  });

  it('has the next attempt resolve a conflict, and reviews that too', async () => {
    const { repository, task, reaches, onMain } = await setUp('conflict');
    const base = repository.commit({ 'README.md': 'Hello, base\n', 'other.txt': 'other\n' });
    await task('approve', 'T-1');
    await reaches('review', 2);
    expect(repository.tip('main')).toBe(base);

    await task('approve', 'T-1');
    await reaches('done', 2);
    expect(onMain('show', 'HEAD:README.md', 'HEAD:other.txt')).toBe('Hello, base and task\nother');
  });

  it('waits for a person at a protected branch, with a link to a pull request', async () => {
    const { repository, task, reaches, onMain } = await setUp('protected');
    await gitea.api(`${repository.apiPath}/branch_protections`, { rule_name: 'main', enable_push: false });
    await task('approve', 'T-1');
    await reaches('blocked', 1);
    expect(await task('show', 'T-1')).toContain(
      `${gitea.url}/${gitea.user}/protected/compare/main...task/T-1`,
    );
    expect(repository.tip('main')).toBe(repository.first);

    const { number } = await gitea.api(`${repository.apiPath}/pulls`, {
      title: 'T-1',
      base: 'main',
      head: 'task/T-1',
    });
    const mergeByHand = () => gitea.api(`${repository.apiPath}/pulls/${number}/merge`, { Do: 'merge' });
    await vi.waitFor(mergeByHand, { timeout: 60_000, interval: 300 });
    const merged = repository.tip('main');
    await task('retry', 'T-1');
    await reaches('done', 1);
    expect([onMain('rev-parse', 'HEAD'), onMain('show', 'HEAD:README.md')]).toEqual([merged, 'Hello, task']);
  });
});
