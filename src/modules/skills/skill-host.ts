import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import {
  MAX_SKILL_RESPONSE_BYTES,
  type SkillHost,
  type SkillProcess,
  type SkillProcessOptions,
} from '../adapter/api/skill-protocol.js';
import { RunnerPaths } from '../config/folders.js';
import { Log } from '../logging/log.js';
import { namesMergeSkill } from '../config/merge-skill.js';
import { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { VERSION } from '../config/version.js';
import { ContainedProcesses } from '../process/contained-processes.js';

const GRACE_SECONDS = 2;

/** Makes the `SkillHost` that protocol plugins get. */
@Injectable()
export class SkillHosting {
  constructor(
    private readonly settings: Settings,
    private readonly profile: Profile,
    private readonly paths: RunnerPaths,
    private readonly log: Log,
    private readonly processes: ContainedProcesses,
  ) {}

  host(): SkillHost {
    const { local, env, httpOrigins, mcpOrigins } = this.profile.skills;
    return {
      ...this.settings.skillHost,
      local: local.filter((entry) => !namesMergeSkill(entry)),
      localEnv: env,
      httpOrigins,
      mcpOrigins,
      version: VERSION,
      log: this.log,
      start: (options) => this.start(options),
    };
  }

  private async start({ onLine, variables, ...options }: SkillProcessOptions): Promise<SkillProcess> {
    const parent = join(this.paths.runtime, 'skills');
    await mkdir(parent, { recursive: true, mode: 0o700 });
    const cwd = await mkdtemp(join(parent, 'call-'));
    const removeFolder = (): Promise<void> =>
      rm(cwd, { recursive: true, force: true }).catch((err: unknown) => {
        this.log.warn("A skill's folder could not be removed", { err });
      });
    try {
      const child = await this.processes.start({
        ...options,
        cwd,
        owner: 'skill',
        credentials: variables,
        revealed: Object.values(options.env ?? {}),
        graceSeconds: GRACE_SECONDS,
        maxLineBytes: MAX_SKILL_RESPONSE_BYTES,
        onLine: ({ stream, text, truncated }) => stream === 'stdout' && onLine(text, truncated),
      });
      const exited = child.exited.finally(removeFolder);
      exited.catch(() => undefined);
      return {
        write: (text) => child.write(text),
        closeInput: () => child.closeInput(),
        stop: () => child.stop().then(() => exited),
        exited,
      };
    } catch (error) {
      await removeFolder();
      throw error;
    }
  }
}
