import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { createForge, git } from '../repositories.js';
import type { Person, Place, Review, TestRepository } from './test-forge.js';

export const ACCOUNTS = ['runner', 'maintainer', 'reviewer', 'stranger', 'runner-app[bot]'];
export const accountId = (login: string) => ACCOUNTS.indexOf(login) + 1;
export const mayWrite = (login: string) => ACCOUNTS.includes(login) && login !== 'stranger';

interface Act {
  id: number;
  by: string;
  at: string;
}
export interface Comment extends Act {
  body: string;
  editedAt?: string;
}
export interface Item extends Act {
  number: number;
  title: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  updatedAt: string;
  labels: string[];
  comments: Comment[];
  events: (Act & { kind: 'label' | 'unlabel' | 'title' | 'body'; label?: string })[];
}
export interface Pull extends Item {
  branch: string;
  base: string;
  head: string;
  draft: boolean;
  mergeCommit: string | null;
  queued?: boolean;
  autoMerge?: boolean;
  reviews: (Act &
    Required<Omit<Review, 'inline'>> & { inline: (Comment & { path: string; line: number })[] })[];
}
export interface Check {
  id: number;
  commit: string;
  name: string;
  state: 'pending' | 'success' | 'failure';
  description: string;
  /** Set for a job of the forge's own CI. */
  log?: string;
}

/** What the fake forges keep of one repository. Its git is real. */
export class FakeRepository implements TestRepository {
  readonly issues: Item[] = [];
  readonly pulls: Pull[] = [];
  readonly checks: Check[] = [];
  readonly bare: string;
  readonly checkout: string;
  readonly commit: TestRepository['commit'];
  rules: { approvals?: number; check?: string } | null = null;
  /** GitHub's: while it is on, the plain merge is refused. */
  mergeQueue = false;
  private lastId = 1000;

  constructor(
    folder: string,
    readonly id: number,
    readonly path: string,
    readonly site: { url: string; issuePath: string; sharedNumbers: boolean },
    files?: Record<string, string>,
  ) {
    ({ path: this.bare, checkout: this.checkout, commit: this.commit } = createForge(folder, path, files));
  }

  get url() {
    return `${this.site.url}/${this.path}.git`;
  }

  /** Forges count in whole seconds. */
  act(by: string): Act {
    return { id: ++this.lastId, by, at: new Date().toISOString().replace(/\.\d+Z/, 'Z') };
  }

  touch(item: Item) {
    item.updatedAt = this.act('').at;
  }

  find({ kind, number }: Place) {
    return (kind === 'issue' ? this.issues : this.pulls).find((item) => item.number === number)!;
  }

  pull(number: number) {
    return this.find({ kind: 'pull_request', number }) as Pull;
  }

  issueUrl(number: number) {
    return `${this.site.url}/${this.path}${this.site.issuePath}/${number}`;
  }

  /** Notices pushes, and closes a pull request whose branch has gone. */
  followPushes() {
    const open = this.pulls.filter(({ state }) => state === 'open');
    const tips = open.length > 0 ? this.tips() : new Map();
    for (const pull of open.filter(({ branch, head }) => tips.get(branch) !== head)) {
      Object.assign(pull, tips.has(pull.branch) ? { head: tips.get(pull.branch) } : { state: 'closed' });
      this.touch(pull);
    }
  }

  tip(branch: string) {
    return this.tips().get(branch) ?? null;
  }

  private tips() {
    const lines = git(this.bare, 'for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads');
    return new Map(lines.split('\n').map((line) => line.split(' ') as [string, string]));
  }

  async file(path: string) {
    const { failed, stdout } = await execa('git', ['show', `main:${path}`], {
      cwd: this.bare,
      reject: false,
      stripFinalNewline: false,
    });
    return failed ? null : stdout;
  }

  async conflicts({ base, head }: Pull) {
    return (await execa('git', ['merge-tree', '--write-tree', base, head], { cwd: this.bare, reject: false }))
      .failed;
  }

  /** The newest result of each check. */
  checksOf(commit: string) {
    return [
      ...new Map(
        this.checks.filter((check) => check.commit === commit).map((check) => [check.name, check]),
      ).values(),
    ];
  }

  async obstacle(pull: Pull) {
    if (pull.state !== 'open') return 'closed';
    if (pull.draft) return 'draft';
    if (await this.conflicts(pull)) return 'conflict';
    const { approvals = 0, check } = this.rules ?? {};
    if (check && this.checksOf(pull.head).find(({ name }) => name === check)?.state !== 'success')
      return 'check';
    const verdicts = pull.reviews.filter(({ by, verdict }) => mayWrite(by) && verdict !== 'comment');
    const latest = [...new Map(verdicts.map(({ by, verdict }) => [by, verdict])).values()];
    return latest.filter((verdict) => verdict === 'approve').length < approvals ? 'approval' : null;
  }

  private item(title: string, body: string, by: string, siblings: Item[]): Item {
    const number = 1 + (this.site.sharedNumbers ? this.issues.length + this.pulls.length : siblings.length);
    const act = this.act(by);
    return {
      ...act,
      number,
      title,
      body,
      state: 'open',
      updatedAt: act.at,
      labels: [],
      comments: [],
      events: [],
    };
  }

  addPull(by: string, { title, body, ...rest }: Pick<Pull, 'title' | 'body' | 'branch' | 'base' | 'draft'>) {
    const pull = {
      ...this.item(title, body, by, this.pulls),
      ...rest,
      head: this.tip(rest.branch)!,
      mergeCommit: null,
      reviews: [],
    };
    this.pulls.push(pull);
    return pull;
  }

  addComment(item: Item, body: string, by: string) {
    const comment = { ...this.act(by), body };
    item.comments.push(comment);
    this.touch(item);
    return comment;
  }

  private record(number: number, by: string, kind: Item['events'][0]['kind'], label?: string) {
    const issue = this.find({ kind: 'issue', number });
    issue.events.push({ ...this.act(by), kind, label });
    this.touch(issue);
    return issue;
  }

  async protect(rules = {}) {
    this.rules = rules;
    const hook =
      '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "Changes must be made through a pull request."; exit 1; }\n';
    writeFileSync(join(this.bare, 'hooks/update'), hook, { mode: 0o755 });
  }

  async openIssue(title: string, body: string, by: Person = 'maintainer') {
    const issue = this.item(title, body, by, this.issues);
    this.issues.push(issue);
    return { number: issue.number, url: this.issueUrl(issue.number) };
  }

  async editIssue(number: number, change: { title?: string; body?: string }, by: Person = 'maintainer') {
    for (const kind of Object.keys(change)) Object.assign(this.record(number, by, kind as 'title'), change);
  }

  async label(number: number, label: string, by: Person = 'maintainer') {
    this.record(number, by, 'label', label).labels.push(label);
  }

  async unlabel(number: number, label: string) {
    const issue = this.record(number, 'maintainer', 'unlabel', label);
    issue.labels = issue.labels.filter((each) => each !== label);
  }

  async close(place: Place) {
    this.touch(Object.assign(this.find(place), { state: 'closed' }));
  }

  async reopen(place: Place) {
    this.touch(Object.assign(this.find(place), { state: 'open' }));
  }

  async isOpen(number: number) {
    return this.find({ kind: 'issue', number }).state === 'open';
  }

  async comment(place: Place, body: string, by: Person = 'maintainer') {
    this.addComment(this.find(place), body, by);
  }

  async comments(place: Place) {
    return this.find(place).comments.map(({ id, by, body }) => ({ id: String(id), login: by, body }));
  }

  async deleteComment(place: Place, id: string) {
    const item = this.find(place);
    item.comments = item.comments.filter((comment) => String(comment.id) !== id);
    this.touch(item);
  }

  async pullRequests() {
    this.followPushes();
    return this.pulls.map(({ number, title, body, draft, state, branch, head }) => ({
      number,
      title,
      body,
      draft,
      state,
      branch,
      head,
    }));
  }

  async openPullRequest(branch: string, title: string) {
    return this.addPull('maintainer', { title, body: '', branch, base: 'main', draft: false }).number;
  }

  async review(number: number, { verdict, body = '', inline = [] }: Review, by: Person = 'maintainer') {
    const pull = this.pull(number);
    const comments = inline.map((comment) => ({ ...this.act(by), ...comment }));
    pull.reviews.push({ ...this.act(by), verdict, body, inline: comments });
    this.touch(pull);
  }

  /** A rebase becomes one commit, as a squash does: neither leaves the head on the base. */
  async merge(number: number, method: string, message = `Merge pull request ${number}`) {
    this.followPushes();
    const pull = this.pull(number);
    const tree = git(this.bare, 'merge-tree', '--write-tree', pull.base, pull.head);
    const parents = ['-p', pull.base, ...(method === 'merge' ? ['-p', pull.head] : [])];
    pull.mergeCommit = git(this.bare, 'commit-tree', tree, ...parents, '-m', message);
    const landed = git(this.bare, 'log', '--format=%B', `${pull.base}..${pull.mergeCommit}`);
    git(this.bare, 'update-ref', `refs/heads/${pull.base}`, pull.mergeCommit);
    this.touch(Object.assign(pull, { state: 'merged' }));
    const words = `${pull.body}\n${landed}`.replace(/^(`{3,})[^]*?^\1|`[^`\n]*`/gm, '');
    for (const [, closed] of words.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi)) {
      const place = { kind: 'issue', number: Number(closed) } as const;
      if (this.find(place)) await this.close(place);
    }
  }

  async setStatus(commit: string, name: string, state: Check['state'], description = '') {
    this.checks.push({ id: this.act('').id, commit, name, state, description });
  }

  async runJob(commit: string, { passed, log }: { passed: boolean; log: string }) {
    this.checks.push({
      id: this.act('').id,
      commit,
      name: 'test',
      state: passed ? 'success' : 'failure',
      description: '',
      log,
    });
  }
}
