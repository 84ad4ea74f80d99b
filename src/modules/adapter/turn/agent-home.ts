import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ContainedProcesses } from '../../process/contained-processes.js';
import type { ProcessRequest } from '../../process/process-types.js';
import { folderOf, homeFolder, inHome } from '../../process/sandbox/toolchains.js';
import type { ConfigFolder } from '../api/adapter.js';
import type { Executor } from '../executor.js';
import { PrivateConfig } from './private-config.js';

const SYNC_MS = 1000;
/** These run an agent and are none, so a folder of their name is not the agent's. */
const RUNNERS =
  /^(|local|config|cache|command|(ba|z|da)?sh|env|node|np[mx]|pnpm|yarn|bunx?|deno|python|pipx|uvx?|cargo|go|java|docker|aws|gcloud|az)$/;

export type HomeAccess = Required<
  Pick<ProcessRequest, 'env' | 'readable' | 'writable' | 'replaced' | 'named'>
>;

/** What one turn's agent sees of the home folder beyond what `setup` and checks see: its CLI's own folders. */
export class AgentHome {
  private opening: Promise<readonly PrivateConfig[]> | undefined;
  private readonly releases: (() => void)[] = [];
  private timer: NodeJS.Timeout | undefined;
  private syncing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly processes: ContainedProcesses,
    private readonly executor: Executor,
    private readonly site: { readonly owner: string; readonly resumeId?: string | null },
  ) {}

  async accessFor(command: string): Promise<HomeAccess> {
    const configs = await (this.opening ??= this.open());
    const byVariable = configs.filter(({ declared }) => declared.variable);
    return {
      env: Object.fromEntries(byVariable.map(({ declared, copy }) => [declared.variable ?? '', copy])),
      readable: configs.flatMap(({ shown }) => shown),
      writable: this.executor.adapter.configFolders
        ? byVariable.map(({ copy }) => copy)
        : this.usualFolders(command),
      replaced: configs
        .filter(({ declared }) => !declared.variable)
        .map(({ real, copy }) => ({ path: real, source: copy })),
      named: this.filesInParameters(),
    };
  }

  /** Call it when the turn's processes have ended. What cannot be copied back stays for the task's next turn. */
  async close(): Promise<void> {
    const configs = (await this.opening?.catch(() => [])) ?? [];
    this.opening = undefined;
    clearInterval(this.timer);
    await this.syncing;
    for (const release of this.releases.splice(0)) release();
    for (const config of configs) await config.close();
  }

  private async open(): Promise<PrivateConfig[]> {
    const { configFolders = [], name } = this.executor.adapter;
    if (configFolders.length === 0 || !(await this.processes.isSandboxed())) return [];
    const own = this.processes.privateFolders.of(this.site.owner);
    const configs = configFolders.map((folder, at) =>
      this.privateCopy(folder, own.folder('agents', name, `${at}`)),
    );
    for (const config of configs) await config.open(this.site.resumeId ?? null);
    this.releases.push(
      ...configs.flatMap(({ logins }) => logins.map(({ copy }) => this.executor.holdCredentialsIn(copy))),
    );
    // A failure here is met again, and reported, by `close`.
    const sync = (): Promise<unknown> => Promise.allSettled(configs.map((config) => config.syncLogins()));
    this.timer = setInterval(() => void (this.syncing = this.syncing.then(sync)), SYNC_MS).unref();
    return configs;
  }

  private privateCopy(folder: ConfigFolder, copy: string): PrivateConfig {
    const { environment } = this.executor;
    const moved = folder.variable && environment[folder.variable];
    if (!moved) return new PrivateConfig(folder, inHome(folder.path, environment), copy);
    const settings = folder.settings?.map((name) => basename(name));
    return new PrivateConfig({ ...folder, settings }, moved, copy);
  }

  /** For an adapter that declares none: those named after it or its program, as most CLIs name theirs. */
  private usualFolders(command: string): string[] {
    const { adapter, environment } = this.executor;
    const names = [adapter.name, basename(command)].flatMap((name) => [
      name,
      /^[a-z]*/.exec(name)?.[0] ?? '',
    ]);
    const parents = ['CONFIG', 'DATA', 'STATE', 'CACHE'].map(
      (kind) => folderOf(`XDG_${kind}_HOME`, environment) ?? '',
    );
    return [...new Set(names)]
      .filter((name) => /^[a-z]/.test(name) && !RUNNERS.test(name))
      .flatMap((name) => [
        ...[`.${name}`, `.${name}.json`].map((entry) => join(homeFolder(environment), entry)),
        ...parents.map((parent) => join(parent, name)),
      ]);
  }

  /** Such as the script in a command line. Only the operator's variables count, since a description may name any path. */
  private filesInParameters(): string[] {
    const { params, environment } = this.executor;
    const given = Object.entries(environment)
      .filter(([name]) => name.startsWith('CONTROL_PLANE_'))
      .map(([, value = '']) => value);
    const values = Object.values(params)
      .flat()
      .filter((value) => typeof value === 'string');
    const paths = values.flatMap((value) => value.match(/(?<![^\s'"=])\/[^\s'";|&<>]+/g) ?? []);
    return paths.filter(
      (path) => given.some((value) => value.includes(path)) && existsSync(path) && statSync(path).isFile(),
    );
  }
}
