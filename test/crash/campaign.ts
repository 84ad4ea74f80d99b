import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { launch, operatorApi } from '../pitfalls/support/daemon.js';
import { killProcessesOf, processesOf } from '../pitfalls/support/processes.js';
import type { Site } from '../pitfalls/support/site.js';
import { createForge } from '../support/repositories.js';
import { auditDisk, auditTask } from './audit.js';
import { Random } from './random.js';
import { mountSmallDisk, type SmallDisk } from './small-disk.js';
import { FILES, Job } from './workload.js';

const AGENT = fileURLToPath(new URL('agent.sh', import.meta.url));
const OPEN_TASKS = 5;
const PATIENCE_MS = 120_000;
const STEPS = ['start', 'prepare', 'execute', 'commit', 'publish', 'report', 'release'];
const TROUBLES = ['none', 'none', 'none', 'forge down', 'forge deaf', 'disk full'] as const;

type Trouble = (typeof TROUBLES)[number];

/** Kills a working daemon again and again, lets the last one finish, and then checks every promise. */
export class Campaign {
  readonly figures = {
    kills: 0,
    tasks: 0,
    runs: 0,
    lines: 0,
    /** Tasks that the daemon blocked, and that were queued again as an operator would. */
    retried: {} as Record<string, number>,
    troubles: {} as Record<string, number>,
    stepsInterrupted: {} as Record<string, number>,
    failedRuns: {} as Record<string, number>,
  };
  private readonly faults: string[] = [];
  private readonly random: Random;
  private readonly jobs: Job[] = [];
  private readonly open = new Set<Job>();
  private disk!: SmallDisk;

  constructor(
    private readonly site: Site,
    private readonly seed: string,
    /** A file that collects the log of every daemon. */
    private readonly logFile = join(site.folder, 'daemons.log'),
  ) {
    this.random = new Random(seed);
  }

  /** Returns the broken promises. */
  async run(kills: number) {
    await this.prepare();
    try {
      const [steps, troubles] = [this.random.deal(STEPS), this.random.deal(TROUBLES)];
      while (this.figures.kills < kills && this.faults.length === 0)
        await this.liveAndDie(steps.next().value, troubles.next().value);
      await this.finish();
      return this.faults;
    } finally {
      this.disk.unmount();
    }
  }

  private async prepare() {
    const { site } = this;
    site.forge.commit(Object.fromEntries(FILES.map((file) => [file, `${file}\n`])));
    const sdk = createForge(site.folder, 'sdk', { 'version.txt': 'pinned\n' });
    sdk.commit({ 'version.txt': 'newest\n' });
    createForge(site.folder, 'superproject').commit({}, { sdk: sdk.first });
    await site.overHttp();
    this.disk = await mountSmallDisk(site.dataDir, 192);
    Object.assign(site.env, {
      CONTROL_PLANE_COMMAND: `exec sh ${AGENT} ${site.scripts}`,
      CONTROL_PLANE_AGENT_NEIGHBOURS: `sdk=${site.http.url('sdk')}`,
      CONTROL_PLANE_AGENT_SUPERPROJECT: site.http.url('superproject'),
      CONTROL_PLANE_AGENT_CONCURRENCY: '3',
      CONTROL_PLANE_AGENT_MIN_FREE_DISK: '4MB',
      CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.05',
      CONTROL_PLANE_AGENT_LEASE_SECONDS: '3600',
      CONTROL_PLANE_AGENT_POLL: '0.2',
    });
  }

  /** One daemon's life. It is killed a moment after some run has reached `step`. */
  private async liveAndDie(step: string, trouble: Trouble) {
    const { site, random } = this;
    // Drawn before anything that depends on timing, so that a seed always gives the same schedule.
    const sandbox = random.pick(['auto', 'off']);
    const wholeFamily = random.below(3) === 0;
    const skipped = random.below(2);
    const [troubleLasts, troubleEndsFirst] = [random.below(800), random.below(2) === 0];
    const delay = random.below(step === 'start' ? 600 : random.pick([10, 40, 160]));
    site.forge.commit({ [random.pick(FILES)]: `Moved before kill ${this.figures.kills}\n` });

    await this.start(sandbox);
    if (step !== 'start') await this.reach(step, skipped);
    if (trouble !== 'none') {
      this.cause(trouble);
      await sleep(troubleLasts);
      if (troubleEndsFirst) this.cause('none');
    }
    await sleep(delay);

    if ((await site.daemon.stop('SIGKILL')) !== undefined)
      this.faults.push(`The daemon ended by itself (${trouble}):\n${site.daemon.log().slice(-2000)}`);
    if (wholeFamily) killProcessesOf(site.env.HOME!);
    this.cause('none');

    appendFileSync(
      this.logFile,
      `${site.daemon.log()}=== Kill ${++this.figures.kills}: ${step}, ${trouble}, sandbox ${sandbox}, family ${wholeFamily}\n`,
    );
    count(this.figures.troubles, trouble);
    for (const last of new Map(this.stepsLogged()).values())
      if (last !== 'done') count(this.figures.stepsInterrupted, last);
  }

  private cause(trouble: Trouble) {
    if (trouble === 'disk full') this.disk.fill();
    else this.disk.free();
    this.site.http.state = trouble === 'forge down' ? 'down' : trouble === 'forge deaf' ? 'deaf' : 'up';
  }

  private async start(sandbox: string) {
    const { site, disk } = this;
    site.daemon = launch(
      ['up', ...site.repoFlag()],
      { ...site.env, CONTROL_PLANE_AGENT_SANDBOX: sandbox },
      disk.enter,
    );
    site.api = operatorApi(await site.daemon.listening, disk.outside(site.dataDir));
  }

  private async reach(step: string, skipped: number) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let look = 0; this.stepsLogged().filter(([, name]) => name === step).length <= skipped; look++) {
      if (Date.now() > deadline)
        return void this.faults.push(`No run reached ${step} before kill ${this.figures.kills + 1}`);
      if (look % 60 === 0) await this.operate(OPEN_TASKS);
      await sleep(5);
    }
  }

  /** The operator's part: forgets tasks in review, queues blocked ones again, and keeps `wanted` tasks open. */
  private async operate(wanted: number) {
    const { api } = this.site;
    for (const job of this.open) {
      const task = await api.get(`/v1/tasks/${job.id}`);
      if (task.verification || task.systemStatusCategory === 'terminal_success') this.open.delete(job);
      else if (task.systemStatusCategory === 'blocked' && !task.activeClaimId) {
        const [last] = await api.list(`/v1/runs?taskId=${task.id}&limit=1`);
        count(this.figures.retried, codeOf(last));
        await api.post(`/ext/tasks/${task.id}:retry`);
      }
    }
    while (this.open.size < wanted) {
      const id = `C-${this.jobs.length + 1}`;
      const job = new Job(this.site, id, new Random(`${this.seed}/${id}`));
      await api.post('/ext/tasks', { publicId: id, title: 'Do the work', typeKey: 'coding-task' });
      this.jobs.push(job);
      this.open.add(job);
    }
  }

  private async finish() {
    const { site, figures, faults } = this;
    await this.start('auto');
    // Far shorter than a lease: a runner that waits for its old claims to expire does not finish in time.
    const deadline = Date.now() + PATIENCE_MS;
    while (this.open.size > 0 && Date.now() < deadline) await sleep(200).then(() => this.operate(0));

    for (const job of this.jobs) {
      const audit = await auditTask(site, job);
      faults.push(...audit.faults);
      figures.tasks++;
      figures.runs += audit.runs.length;
      figures.lines += job.written.length;
      for (const run of audit.runs)
        if (!run.output?.published || run.status !== 'succeeded') count(figures.failedRuns, codeOf(run));
    }
    const status = await Promise.race([
      site.daemon.stop('SIGTERM'),
      sleep(PATIENCE_MS, 'no end', { ref: false }),
    ]);
    appendFileSync(this.logFile, site.daemon.log());
    if (status !== 0) faults.push(`The last daemon answered SIGTERM with ${status}`);
    faults.push(...processesOf(site.env.HOME!).map(({ command }) => `An orphan is running: ${command}`));
    faults.push(...auditDisk(site, this.disk));
  }

  /** The steps that the running daemon has begun, in order, each with its task. */
  private stepsLogged() {
    const lines = this.site.daemon
      .log()
      .split('\n')
      .filter((line) => line.endsWith('"msg":"Step"}'));
    return lines.map((line) => JSON.parse(line)).map(({ task, step }): [string, string] => [task, step]);
  }
}

const codeOf = (run: any): string =>
  (run.failureReason ?? (run.output?.pushOwed ? 'push owed' : run.status)).split(':')[0];

function count(tally: Record<string, number>, name: string) {
  tally[name] = (tally[name] ?? 0) + 1;
}
