import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import pRetry from 'p-retry';
import type { ForgeRepository, PullRequest, Thread } from '../../adapter/api/forge.js';
import { TASK_BRANCHES } from '../../protocol/ids.js';

/** Acts on the forge as people would, by other means than the plugin. */
export interface People {
  /** Someone who may write opens an issue, and adds the label if there is one. Answers its number. */
  openIssue(issue: { title: string; body: string; label?: string }): Promise<number>;
  /** Someone who may only read comments on the issue. */
  commentAsStranger(issue: number, body: string): Promise<void>;
  /** Pushes a commit that adds `path`, with one line, to a branch that is cut from the default one if it is new. Answers the commit. */
  push(branch: string, path: string): Promise<string>;
  /** Someone who may write asks for changes, with a comment on the first line of `path`. */
  requestChanges(pullRequest: number, review: { body: string; path: string; inline: string }): Promise<void>;
  /** CI reports on a commit under that name. */
  report(commit: string, name: string, passed: boolean): Promise<void>;
}

type Check = (repository: ForgeRepository, people: People) => Promise<void>;

const TEXT = 'Two lines,\nwith "quotes", ü and `code`.';

const unique = (word: string): string => `${word}-${randomUUID().slice(0, 8)}`;

/** A forge may take a moment to notice a push. */
const eventually = <Result>(look: () => Promise<Result>): Promise<Result> =>
  pRetry(look, { retries: Infinity, maxRetryTime: 30_000, minTimeout: 100, maxTimeout: 1000 });

async function propose(
  repository: ForgeRepository,
  people: People,
  draft = false,
): Promise<PullRequest & { branch: string; path: string }> {
  const [branch, path] = [TASK_BRANCHES + unique('check'), `${unique('file')}.txt`];
  const { defaultBranch: base } = await repository.access();
  const head = await people.push(branch, path);
  assert.equal(await repository.findPullRequest(branch), null, 'A new branch has a pull request.');
  const opened = await eventually(() =>
    repository.openPullRequest(branch, { base, title: 'Add a file', body: TEXT, draft }),
  );
  assert.deepEqual([opened.state, opened.head, opened.base, opened.mergeCommit], ['open', head, base, null]);
  return { ...opened, branch, path };
}

async function checkOwnComment(repository: ForgeRepository, thread: Thread): Promise<void> {
  const id = await repository.addComment(thread, 'First words');
  await repository.editComment(thread, id, TEXT);
  const found = (await repository.comments(thread)).map(({ id, user, body }) => [id, user.id, body]);
  assert.deepEqual(found, [[id, (await repository.self()).id, TEXT]]);
}

export const FORGE_CHECKS: Readonly<Record<string, Check>> = {
  async 'finds no fault with a token that has its rights'(repository) {
    assert.deepEqual((await repository.access()).problems, []);
  },

  async 'lists the issues that have a label, and no others'(repository, people) {
    const label = unique('label');
    await people.openIssue({ title: 'Unlabelled', body: '' });
    assert.deepEqual(await repository.labelledIssues(label), []);
    const number = await people.openIssue({ title: 'Labelled', body: TEXT, label });
    const issue = await repository.issue(number);
    assert.deepEqual([issue.title, issue.body, issue.open, issue.labels], ['Labelled', TEXT, true, [label]]);
    assert.deepEqual(
      (await repository.labelledIssues(label)).map((each) => each.number),
      [number],
    );
    assert.equal((await repository.labelling(number, label))?.user.id, issue.author.id);
    assert.equal(await repository.lastEdit(number), null);
    await assert.rejects(repository.issue(999_999), { kind: 'not_found' });
  },

  async 'tells a writer from a stranger'(repository, people) {
    const number = await people.openIssue({ title: 'Rights', body: '' });
    await people.commentAsStranger(number, 'Hello');
    const [comment] = await repository.comments({ kind: 'issue', number });
    assert.ok(comment, "The stranger's comment is missing.");
    assert.equal(await repository.mayWrite((await repository.issue(number)).author), true);
    assert.equal(await repository.mayWrite(comment.user), false);
    assert.equal(await repository.mayWrite({ id: '999999', login: unique('nobody'), bot: false }), false);
  },

  async 'adds and edits a comment'(repository, people) {
    await checkOwnComment(repository, {
      kind: 'issue',
      number: await people.openIssue({ title: 'Talk', body: '' }),
    });
    await checkOwnComment(repository, {
      kind: 'pull_request',
      number: (await propose(repository, people)).number,
    });
  },

  async 'opens, updates, finds and closes a pull request'(repository, people) {
    const { number, branch, base, title, updatedAt } = await propose(repository, people, true);
    assert.equal(title, 'Add a file');
    const content = { base, title: 'Add one file', body: 'Other words', draft: false };
    await assert.rejects(repository.openPullRequest(branch, content), { kind: 'refused' });
    await repository.updatePullRequest(number, content);
    const found = await repository.findPullRequest(branch);
    assert.deepEqual(found, { ...found, ...content, number });
    assert.ok(
      (await repository.changedPullRequests(updatedAt)).some((each) => each.number === number),
      'It is not among the changed ones.',
    );
    assert.deepEqual(await repository.changedPullRequests(new Date(Date.now() + 3_600_000)), []);
    await repository.closePullRequest(number);
    assert.equal((await repository.findPullRequest(branch))?.state, 'closed');
    const second = await repository.openPullRequest(branch, content);
    assert.equal((await repository.findPullRequest(branch))?.number, second.number);
  },

  async 'reads a review with its inline comments'(repository, people) {
    const { number, path } = await propose(repository, people);
    await people.requestChanges(number, { body: 'Not yet', path, inline: 'This line' });
    const said = await repository.comments({ kind: 'pull_request', number });
    const position = said.find(({ body }) => body === 'This line')?.position;
    assert.deepEqual([position?.path, position?.line, position?.side], [path, 1, 'new']);
    assert.equal(said.filter(({ body }) => body === 'Not yet').length, 1);
    assert.equal(said.filter(({ requestsChanges }) => requestsChanges).length, 1);
    assert.equal(new Set(said.map(({ id }) => id)).size, said.length, 'Two comments have one id.');
  },

  async "gives the newest result of each check on the head, and no other commit's"(repository, people) {
    const { number, branch, head } = await propose(repository, people);
    const results = async (): Promise<string[]> =>
      (await repository.checks(await repository.pullRequest(number))).map(
        ({ name, state }) => `${name} ${state}`,
      );
    assert.deepEqual(await results(), []);
    await people.report(head, 'unit', true);
    await people.report(head, 'unit', false);
    assert.deepEqual(await results(), ['unit failed']);
    await people.push(branch, `${unique('file')}.txt`);
    await eventually(async () => assert.deepEqual(await results(), []));
  },

  async 'merges the commit that was asked for, and no other'(repository, people) {
    const { number, branch, head } = await propose(repository, people);
    const moved = await people.push(branch, `${unique('file')}.txt`);
    await eventually(async () => assert.equal((await repository.pullRequest(number)).head, moved));
    const merge = async (commit: string): Promise<string> => {
      const { status } = await repository.merge(number, {
        commit,
        method: 'squash',
        title: 'Add files',
        message: 'Checked.',
      });
      assert.notEqual(status, 'blocked');
      return status;
    };
    assert.equal(await eventually(() => merge(head)), 'head_moved');
    assert.equal(await eventually(() => merge(moved)), 'merged');
    const merged = await repository.pullRequest(number);
    assert.equal(merged.state, 'merged');
    assert.ok(merged.mergeCommit, 'It names no merge commit.');
  },
};
