import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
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
import { MERGE_SKILL, namesMergeSkill } from '../config/merge-skill.js';
import { Profile } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { VERSION } from '../config/version.js';
import { ContainedProcesses } from '../process/contained-processes.js';
import type { ProcessRequest } from '../process/process-types.js';
import { copySecrets, localSecrets, localVariables, SECRETS_VARIABLE } from './local-grants.js';

const GRACE_SECONDS = 2;
/** No call lasts so long, so an older folder is one that a killed runner left. */
const ABANDONED_MS = 86_400_000;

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
    const { mcpServers, privateHosts } = this.settings.skillHost;
    // With no repository to merge in, Taimen's entry point can only mean its own Python module.
    const isPython = (entry: string): boolean => !this.profile.pool && entry === MERGE_SKILL.taimenEntrypoint;
    return {
      mcpServers,
      privateHosts,
      local: local.filter((entry) => !namesMergeSkill(entry) || isPython(entry)),
      localEnv: env,
      httpOrigins,
      mcpOrigins,
      version: VERSION,
      log: this.log,
      start: (options) => this.start(options),
    };
  }

  private async start({ onLine, variables, local, ...options }: SkillProcessOptions): Promise<SkillProcess> {
    const parent = join(this.paths.runtime, 'skills');
    await mkdir(parent, { recursive: true, mode: 0o700 });
    void this.sweep(parent).catch(() => undefined);
    const folder = await mkdtemp(join(parent, 'call-'));
    const removeFolder = (): Promise<void> => this.remove(folder);
    try {
      const cwd = join(folder, 'work');
      await mkdir(cwd);
      const granted = local ? await this.grants(join(folder, 'secrets')) : {};
      const child = await this.processes.start({
        ...options,
        cwd,
        // No task's id starts so, and no coding agent can therefore get this home or these temporary files.
        owner: '_skills',
        credentials: variables,
        env: { ...granted.env, ...options.env },
        readable: granted.readable,
        revealed: [...(granted.revealed ?? []), ...Object.values(options.env ?? {})],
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

  private async grants(folder: string): Promise<Pick<ProcessRequest, 'env' | 'readable' | 'revealed'>> {
    const env = localVariables(this.settings);
    const secrets = await localSecrets(this.settings, this.profile);
    if (secrets.size === 0) return { env };
    await mkdir(folder);
    await copySecrets(secrets, folder);
    return {
      env: { ...env, [SECRETS_VARIABLE]: folder },
      readable: [folder],
      revealed: [...secrets.values()],
    };
  }

  private async sweep(parent: string): Promise<void> {
    for (const path of (await readdir(parent)).map((name) => join(parent, name)))
      if ((await stat(path)).mtimeMs < Date.now() - ABANDONED_MS) await this.remove(path);
  }

  private async remove(folder: string): Promise<void> {
    await rm(folder, { recursive: true, force: true }).catch((err: unknown) => {
      this.log.warn("A skill's folder could not be removed", { err });
    });
  }
}
