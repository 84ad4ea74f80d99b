import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { PoolConfig, Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { SettingsError } from '../errors/errors.js';
import { HealthBoard } from '../health/health-board.js';
import { Log } from '../logging/log.js';
import type { IntakeEnd } from '../runner/intake/intake.js';
import { isAtWork } from '../runner/intake/revision-watch.js';
import { agentProfile, withChecksByDefault, withMergeSkill } from './profiles.js';
import type { RunnerSpec } from './runner-context.js';
import { RunnerLauncher } from './runner-launcher.js';
import { StopSignals } from './stop-signals.js';

const AGENT_POLL_MS = 1000;

export interface AgentSpec extends Omit<RunnerSpec, 'profile'> {
  /** Without it, the runner follows the revisions of the agent whose key its client has. */
  readonly profile?: Profile;
  /** For a revision that has no `workingCopy`. */
  readonly defaultPool?: PoolConfig | null;
}

/** Keeps one runner at work for each agent. */
@Injectable()
export class Supervisor {
  constructor(
    private readonly launcher: RunnerLauncher,
    private readonly board: HealthBoard,
    private readonly signals: StopSignals,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Until a stop signal. `onStart` is called once all have started; one that cannot start drains the others. */
  async serveAll(agents: readonly AgentSpec[], onStart?: () => unknown): Promise<void> {
    const names = agents.map(({ name }) => name);
    const twice = names.findIndex((name, index) => names.indexOf(name) < index);
    if (twice >= 0) throw new SettingsError(`The agent ${names[twice]} is given twice. Give each one once.`);
    const starting = new Set(agents);
    const serving = agents.map((agent) => {
      const { profile, ...spec } = agent;
      const started = (): unknown => starting.delete(agent) && starting.size === 0 && onStart?.();
      this.board.showStarting(spec.name);
      return profile ? this.serve({ ...spec, profile }, started) : this.follow(spec, started);
    });
    await Promise.all(serving).catch(async (error: unknown) => {
      this.signals.stop();
      await Promise.allSettled(serving);
      throw error;
    });
  }

  /** Works through the queue with one profile. `onStart` is called once that profile has proved usable. */
  serve(spec: RunnerSpec, onStart?: () => unknown): Promise<IntakeEnd> {
    return this.launcher.withRunner(spec, async (runner) => {
      const { executor, agent } = spec.profile;
      const { concurrency } = this.settings.runner;
      await onStart?.();
      this.log.info('Runner started', {
        adapter: executor.kind,
        agent: agent?.key ?? spec.name,
        concurrency,
      });
      return runner.serve();
    });
  }

  /** Runs each revision in turn. Only the first may end the process by being unusable: later, the host stays up. */
  private async follow(spec: AgentSpec, onStart: () => unknown): Promise<void> {
    const { signal } = this.signals;
    let hasStarted = false;
    let unusable: string | undefined;
    const started = (): unknown => {
      hasStarted = true;
      return onStart();
    };
    while (!signal.aborted) {
      const agent = await spec.client.identity.agent({ signal }).catch(() => null);
      if (!agent || !isAtWork(agent)) this.board.showStopped(spec.name);
      else if (agent.revision.id !== unusable) {
        try {
          const described = await agentProfile(agent, this.settings, this.log);
          const profile = withMergeSkill(
            withChecksByDefault(
              { ...described, pool: described.pool ?? spec.defaultPool ?? null },
              agent.revision.spec,
            ),
          );
          await this.serve({ ...spec, profile }, started);
          continue;
        } catch (error) {
          if (!hasStarted || !(error instanceof SettingsError)) throw error;
          unusable = agent.revision.id;
          this.board.showWaiting(spec.name, error.message);
          this.log.error('The revision cannot be run. Apply another', {
            agent: agent.key,
            reason: error.message,
          });
        }
      }
      await started();
      await sleep(AGENT_POLL_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
