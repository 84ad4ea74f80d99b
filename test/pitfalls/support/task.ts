import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { git } from '../../support/repositories.js';
import type { Variables } from './daemon.js';
import type { Site } from './site.js';

export const until = <Value>(look: () => Value | Promise<Value>) =>
  vi.waitUntil(look, { timeout: 60_000, interval: 40 });

/** One run as the Control Plane holds it. */
export interface Attempt {
  task: any;
  run: any;
  checkpoints: any[];
  artifacts: any[];
  /** The `commit` artifact's metadata. */
  commit: any;
  /** The report's content, as JSON. */
  report: string;
  /** All of the above, as JSON. */
  sent: string;
}

export class Task {
  readonly branch: string;
  readonly container: string;
  readonly copy: string;
  private uuid: string | undefined;
  private runsSeen = 0;

  constructor(
    private readonly site: Site,
    readonly id: string,
    private readonly fields: object,
  ) {
    this.branch = `task/${id}`;
    this.container = join(site.pool, id);
    this.copy = join(this.container, 'service');
  }

  /** Sets what the agent does. In the script, `commit <message>` commits all, and `pause` waits for `resume()`. */
  script(body: string) {
    for (const kind of ['prompt', 'paused', 'resumed']) rmSync(this.note(kind), { force: true });
    writeFileSync(
      this.note('sh'),
      `cat > '${this.note('prompt')}'
      commit() { git add -A; git commit -q -m "$1"; }
      pause() { : > '${this.note('paused')}'; until test -e '${this.note('resumed')}'; do sleep 0.05; done; }
      ${body}\n`,
    );
  }

  /** Queues the task on the running daemon, for the first time or again. */
  async start(body: string) {
    this.script(body);
    const { api } = this.site;
    if (this.uuid) await api.post(`/ext/tasks/${this.uuid}:retry`);
    else
      this.uuid = (
        await api.post('/ext/tasks', {
          publicId: this.id,
          title: 'Do the work',
          typeKey: 'coding-task',
          ...this.fields,
        })
      ).id;
  }

  async attempt(body: string) {
    await this.start(body);
    return this.finished();
  }

  /** An attempt during whose `pause` the test does something. */
  async attemptAround(body: string, meanwhile: () => unknown) {
    await this.start(body);
    await this.paused();
    await meanwhile();
    this.resume();
    return this.finished();
  }

  /** One attempt through `cpa exec`. */
  async exec(body: string, env: Variables = {}, flags: string[] = []) {
    this.script(body);
    const args = ['exec', 'Do the work', `--id=${this.id}`, '--json', ...this.site.repoFlag(), ...flags];
    const { exitCode, stdout, stderr } = await this.site.cpa(args, env);
    expect(stdout, String(stderr)).toMatch(/^\{/);
    return { ...this.checked(JSON.parse(String(stdout))), exitCode, log: String(stderr) };
  }

  paused() {
    return until(() => existsSync(this.note('paused')));
  }

  resume() {
    writeFileSync(this.note('resumed'), '');
  }

  /** Waits for the next run to end and let go of the task. */
  async finished() {
    const { api } = this.site;
    const run = await until(async () => {
      const run = (await api.list(`/v1/runs?taskId=${this.uuid}`)).at(-1 - this.runsSeen);
      return run && run.status !== 'running' && run;
    });
    this.runsSeen++;
    const task = await until(async () => {
      const task = await api.get(`/v1/tasks/${this.uuid}`);
      return task.activeClaimId !== run.claimId && task;
    });
    const listed = await api.list(`/v1/artifacts?runId=${run.id}`);
    const artifacts = await Promise.all(listed.map(({ id }) => api.get(`/v1/artifacts/${id}`)));
    const checkpoints = await api.list(`/v1/runs/${run.id}/checkpoints`);
    const comments = await api.list(`/v1/tasks/${this.uuid}/comments`);
    const actions = await api.list(`/v1/runs/${run.id}/actions`);
    return this.checked({ task, run, checkpoints, artifacts, comments, actions });
  }

  /** The reviewer rejects the work, which queues the task again. */
  async sendBack(body: string) {
    this.script(body);
    const { api } = this.site;
    const review = await until(
      async () => (await api.list(`/v1/approvals?taskId=${this.uuid}&status=pending`))[0],
    );
    await api.post(`/v1/approvals/${review.id}:reject`, { comment: 'Not yet' });
  }

  cancel() {
    return this.site.api.post(`/ext/tasks/${this.uuid}:cancel`);
  }

  /** What the agent was last told; null if it has not run since `script`. */
  get prompt() {
    return existsSync(this.note('prompt')) ? readFileSync(this.note('prompt'), 'utf8') : null;
  }

  /** The branch's commit on the forge, or null. */
  get tip() {
    return this.site.forge.git('for-each-ref', '--format=%(objectname)', `refs/heads/${this.branch}`) || null;
  }

  /** What the forge's task branch changes, as `A new.txt`. */
  changes(base = 'HEAD') {
    const lines = this.site.forge.git(
      '-c',
      'core.quotePath=false',
      'diff',
      '--no-renames',
      '--name-status',
      `${base}...${this.branch}`,
    );
    return lines
      .split('\n')
      .filter(Boolean)
      .map((line) => line.replace('\t', ' '));
  }

  published(path: string) {
    return this.site.forge.git('show', `${this.branch}:${path}`);
  }

  /** Commit messages of the forge's task branch, newest first. */
  messages() {
    return this.site.forge
      .git('log', '-z', '--format=%B', `HEAD..${this.branch}`)
      .split('\0')
      .filter(Boolean);
  }

  kept(path: string) {
    return readFileSync(join(this.copy, path), 'utf8').trim();
  }

  /** A person adds a commit to the published branch. */
  reviewerPushes(files: Record<string, string>) {
    const { checkout, commit } = this.site.forge;
    git(checkout, 'fetch', '-q', 'origin');
    git(checkout, 'checkout', '-q', '-B', this.branch, `origin/${this.branch}`);
    const pushed = commit(files);
    git(checkout, 'checkout', '-q', '-');
    return pushed;
  }

  expectHandedIn({ run, commit }: Attempt, changes: string[], base?: string) {
    expect(run.failureReason).toBeNull();
    expect(run.status).toBe('succeeded');
    expect(commit).toMatchObject({ branch: this.branch, commit: this.tip, published: true });
    expect(this.changes(base)).toEqual(changes);
  }

  /** Nothing is pushed, the container stays, and the reason has the code and names the cause. */
  expectHeld({ run, commit }: Attempt, code: string, cause = '', tipBefore: string | null = null) {
    expect(run.failureReason ?? run.status).toMatch(new RegExp(`^(${code})\\b`));
    expect(`${run.failureReason} ${run.output.reason}`).toContain(cause);
    expect(commit).toBeUndefined();
    expect(this.tip).toBe(tipBefore);
    expect(existsSync(this.container)).toBe(true);
  }

  /** Every attempt must keep host paths at home, and call published only what the forge has. */
  private checked(records: any): Attempt {
    const sent = JSON.stringify(records);
    const artifact = (type: string) => records.artifacts.find((item: any) => item.type === type);
    const commit = artifact('commit')?.metadata;
    expect(sent).not.toContain(this.site.folder);
    if (commit?.published) expect(this.tip).toBe(commit.commit);
    return { ...records, commit, report: JSON.stringify(artifact('report')?.content ?? null), sent };
  }

  private note(kind: string) {
    return join(this.site.scripts, `${this.id}.${kind}`);
  }
}
