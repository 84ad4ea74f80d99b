import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { operatorApi } from '../pitfalls/support/daemon.js';
import { killProcessesOf, processesOf } from '../pitfalls/support/processes.js';
import type { Site } from '../pitfalls/support/site.js';
import { auditDisk, auditWork, tally } from './audit.js';
import { People } from './people.js';
import { type Activity, BRIEF, PHASES } from './phases.js';
import { overlookedFaults } from './planted-faults.js';
import { Random } from './random.js';
import type { Surroundings, Trouble } from './surroundings.js';

/** Far shorter than a lease: a daemon that waits for its old claims or skill calls to expire runs out of it. */
const PATIENCE_MS = 120_000;
/** Once so many other phases have begun, a kill takes any. */
const MOST_PASSED = 80;
/** A kill takes whichever comes first of so many phases, so that little time goes on waiting for a rare one. */
const CHOICES = 4;
const TROUBLES: Trouble[] = ['none', 'none', 'none', 'forge down', 'forge deaf', 'disk full'];

/** Kills a working daemon again and again, lets the last one finish, and then checks every promise. */
export class Campaign {
  readonly faults: string[] = [];
  readonly kills: { trouble: Trouble; phases: string[] }[] = [];
  private readonly random: Random;
  private readonly troubles: Iterator<Trouble, never>;
  private readonly people: People;
  /** The phases that this round has yet to aim at. */
  private readonly targets: string[] = [];

  constructor(
    private readonly site: Site,
    private readonly around: Surroundings,
    seed: string,
    /** A file that collects the log of every daemon. */
    private readonly logFile: string,
  ) {
    this.random = new Random(seed);
    this.troubles = this.random.deal(TROUBLES);
    this.people = new People(around, seed);
  }

  get tasks() {
    return this.people.jobs.length;
  }

  /** One daemon's life. It is killed a moment after some work has begun. */
  async liveAndDie() {
    const { site, around, random } = this;
    // The first kill cuts a run off for certain, however few follow.
    const isFirst = this.kills.length === 0;
    const trouble = isFirst ? 'none' : this.troubles.next().value;
    const sandbox = random.pick(['auto', 'off']);
    const wholeFamily = random.below(3) === 0;
    const [troubleLasts, troubleEndsFirst] = [random.below(500), random.below(2) === 0];
    const [skipped, delay] = [random.pick([0, 0, 1]), random.below(random.pick([10, 40, 160]))];
    this.people.push(`v${this.kills.length + 1}`, random.below(4) === 0);

    const activity = await around.startDaemon({
      CONTROL_PLANE_AGENT_SANDBOX: sandbox,
      CONTROL_PLANE_AGENT_CONCURRENCY: random.pick(['1', '2', '2', '3']),
      CONTROL_PLANE_MERGE_METHOD: random.pick(['merge', 'squash']),
    });
    const reached = this.reach(activity, isFirst ? ['execute'] : this.nextTargets(), skipped, trouble);
    let isDead = false;
    void this.connect().then(
      (api) => this.people.work(api, true, () => isDead),
      () => {},
    );
    const phase = await reached;
    if (trouble !== 'none') {
      await sleep(troubleLasts);
      if (troubleEndsFirst) around.cause('none');
    }
    if (!isFirst && !BRIEF.includes(phase)) await sleep(delay);

    const exited = site.daemon.stop('SIGKILL');
    this.kills.push({ trouble, phases: [...activity.end()] });
    isDead = true;
    if ((await exited) !== undefined)
      this.faults.push(`The daemon ended by itself (${trouble}):\n${site.daemon.log().slice(-2000)}`);
    if (wholeFamily) killProcessesOf(site.env.HOME!);
    around.cause('none');
    const facts = `${phase}, ${trouble}, sandbox ${sandbox}, family ${wholeFamily}`;
    appendFileSync(this.logFile, `${site.daemon.log()}=== Kill ${this.kills.length}: ${facts}\n`);
  }

  /** Lets a last daemon do all that is left, audits the result, and answers the figures. */
  async finish() {
    const { site, around, people, faults, kills } = this;
    const activity = await around.startDaemon({ CONTROL_PLANE_AGENT_SANDBOX: 'auto' });
    const deadline = Date.now() + PATIENCE_MS;
    await people.work(await this.connect(), false, () => people.open.size === 0 || Date.now() > deadline);
    while (Date.now() < deadline && !(await this.isAllTold())) await sleep(100);
    activity.end();

    const audit = await auditWork(site, around, people.jobs);
    if (audit.faults.length === 0) faults.push(...(await overlookedFaults(site, around, people.jobs)));
    const status = await Promise.race([
      site.daemon.stop('SIGTERM'),
      sleep(PATIENCE_MS, 'no end', { ref: false }),
    ]);
    appendFileSync(this.logFile, site.daemon.log());
    if (status !== 0) faults.push(`The last daemon answered SIGTERM with ${status}`);
    faults.push(...processesOf(site.env.HOME!).map(({ command }) => `An orphan is running: ${command}`));
    faults.push(...audit.faults, ...auditDisk(site, around));

    const hits = tally(kills.flatMap(({ phases }) => phases));
    return {
      kills: kills.length,
      troubles: tally(kills.map(({ trouble }) => trouble)),
      killsInPhase: Object.fromEntries(PHASES[around.mode].map((phase) => [phase, hits[phase] ?? 0])),
      killsWhileIdle: kills.filter(({ phases }) => phases.length === 0).length,
      ...audit.figures,
    };
  }

  private nextTargets() {
    if (this.targets.length === 0) this.targets.push(...this.random.shuffle(PHASES[this.around.mode]));
    return this.targets.slice(0, CHOICES);
  }

  /** Resolves with the first of `wanted` to begin, after `skipped` others. The trouble starts at that very moment. */
  private reach(activity: Activity, wanted: string[], skipped: number, trouble: Trouble) {
    let [passed, met] = [0, 0];
    return new Promise<string>((resolve) => {
      const end = (phase: string, struck: string[]) => {
        clearTimeout(timer);
        activity.removeAllListeners('began');
        this.targets.splice(0, Infinity, ...this.targets.filter((target) => !struck.includes(target)));
        this.around.cause(trouble);
        resolve(phase);
      };
      const timer = setTimeout(() => {
        this.faults.push(`No work began before kill ${this.kills.length + 1}`);
        end('nothing', []);
      }, PATIENCE_MS);
      activity.on('began', (phase) => {
        timer.refresh();
        if (!wanted.includes(phase)) {
          if (++passed > MOST_PASSED) end(phase, wanted);
          // The last phases of a round are the rare ones, and none of those is let pass.
        } else if (++met > skipped || wanted.length < CHOICES) end(phase, [phase]);
      });
      void this.site.daemon.exited.then(() => activity.listenerCount('began') > 0 && end('nothing', []));
    });
  }

  private async connect() {
    const { site, around } = this;
    return (site.api = operatorApi(await site.daemon.listening, around.disk.outside(site.dataDir)));
  }

  private async isAllTold() {
    const metrics = await (await fetch(`${await this.site.daemon.listening}/metrics`)).text();
    return !/^cpa_outbox_messages\{.* [1-9]/m.test(metrics);
  }
}
