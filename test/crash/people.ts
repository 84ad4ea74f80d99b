import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { stateOf } from '../../src/modules/protocol/task-state.js';
import type { Api } from '../pitfalls/support/daemon.js';
import { Random } from './random.js';
import type { Surroundings } from './surroundings.js';
import { FILES, Job } from './workload.js';

const OPEN_JOBS = 5;
const LOOK_MS = 200;

/** Those who add tasks, approve them, queue blocked ones again, and push to the base. */
export class People {
  readonly jobs: Job[] = [];
  readonly open = new Set<Job>();
  /** No two open jobs share a file, so no merge has a conflict. */
  private readonly freeFiles = FILES.slice(1);
  private readonly landed: Job[] = [];

  constructor(
    private readonly around: Surroundings,
    private readonly seed: string,
  ) {}

  /** Works until `isOver`. A call that a kill or a full disk fails is made again at the next look. */
  async work(api: Api, addsJobs: boolean, isOver: () => boolean) {
    while (!isOver()) {
      while (addsJobs && this.open.size < OPEN_JOBS && this.freeFiles.length > 1) await this.addJob();
      const newest = await api.list(`/v1/tasks?limit=${2 * OPEN_JOBS}`).catch(() => null);
      if (newest) for (const job of this.open) await this.follow(api, job, newest).catch(() => {});
      await sleep(LOOK_MS);
    }
  }

  /** Moves the base. It also undoes the jobs that have landed, so that the tree keeps its size. */
  push(label: string, changesSetup: boolean) {
    const landed = this.landed.splice(0);
    const restored = landed.flatMap(({ edited, doomed }) => [edited, doomed]);
    const write = (file: string, line: string) => `M 644 inline ${file}\ndata <<END\n${line}\nEND`;
    const input = [
      'commit refs/heads/main\nmark :1\ncommitter Test <test@example.invalid> now\ndata <<END\nChange\nEND',
      'from refs/heads/main^0',
      write(FILES[0], label),
      ...(changesSetup ? [write('deps.txt', label)] : []),
      ...restored.map((file) => write(file, file)),
      ...landed.map(({ own }) => `D ${own}`),
      '\nget-mark :1\n',
    ].join('\n');
    const { repository, peoplesCommits } = this.around;
    const args = ['--git-dir', repository.bare, 'fast-import', '--quiet', '--date-format=now'];
    const { status, stdout, stderr } = spawnSync('git', args, { input, encoding: 'utf8' });
    if (!stdout) throw new Error(stderr);
    peoplesCommits.add(stdout.trim());
    // It can lose the race with a push that outlives its daemon.
    if (status === 0) this.freeFiles.push(...restored);
    else this.landed.push(...landed);
  }

  private async addJob() {
    const { notes, mode, repository } = this.around;
    const id = `C-${this.jobs.length + 1}`;
    const [edited, doomed] = this.freeFiles.splice(0, 2);
    const job = new Job(notes, id, edited, doomed, new Random(`${this.seed}/${id}`));
    this.jobs.push(job);
    this.open.add(job);
    if (mode !== 'pull requests') return;
    job.issue = (await repository.openIssue(job.title, 'Please.')).number;
    await repository.label(job.issue, 'agent');
  }

  private async follow(api: Api, job: Job, newest: any[]) {
    const listed = newest.find(({ title }) => title === job.title);
    job.task ??= listed;
    if (!job.task && !job.issue)
      job.task = await api.post('/ext/tasks', { publicId: job.id, title: job.title, typeKey: 'coding-task' });
    if (!job.task) return;
    const task = listed ?? (await api.get(`/v1/tasks/${job.task.id}`));
    const state = stateOf(task);
    if (state === 'done') {
      if (this.open.delete(job)) this.landed.push(job);
    } else if (state === 'review') {
      const [{ id }] = await api.list(`/v1/approvals?taskId=${task.id}&status=pending`);
      await api.post(`/v1/approvals/${id}:approve`);
    } else if (state === 'blocked' && !task.activeClaimId) {
      await api.post(`/ext/tasks/${task.id}:retry`);
    }
  }
}
