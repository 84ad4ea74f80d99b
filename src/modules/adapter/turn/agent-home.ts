import { copyFileSync, existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ContainedProcesses } from '../../process/contained-processes.js';
import type { ProcessRequest } from '../../process/process-types.js';
import { holds } from '../../process/sandbox/path-rules.js';
import { inHome } from '../../process/sandbox/toolchains.js';
import type { ConfigFolder } from '../api/adapter.js';
import type { Executor } from '../executor.js';
import { PrivateConfig } from './private-config.js';
import { describeFolder, usualNames } from './usual-folders.js';

const SYNC_MS = 1000;

export type HomeAccess = Required<
  Pick<ProcessRequest, 'env' | 'readable' | 'writable' | 'replaced' | 'named'>
>;
type Part = Partial<HomeAccess>;

/** What one turn's agent sees of the home folder beyond what `setup` and checks see: its CLI's own folders. */
export class AgentHome {
  /** By the path in the home folder. */
  private readonly parts = new Map<string, Promise<Part>>();
  private readonly configs: PrivateConfig[] = [];
  private readonly releases: (() => void)[] = [];
  private timer: NodeJS.Timeout | undefined;
  private syncing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly processes: ContainedProcesses,
    private readonly executor: Executor,
    private readonly site: { readonly owner: string; readonly resumeId?: string | null },
  ) {}

  async accessFor(command: string): Promise<HomeAccess> {
    const parts = (await this.processes.isSandboxed()) ? await Promise.all(this.partsFor(command)) : [];
    return {
      env: Object.fromEntries(parts.flatMap(({ env = {} }) => Object.entries(env))),
      readable: parts.flatMap(({ readable = [] }) => readable),
      writable: parts.flatMap(({ writable = [] }) => writable),
      replaced: parts.flatMap(({ replaced = [] }) => replaced),
      named: this.filesInParameters(),
    };
  }

  /** Call it when the turn's processes have ended. What cannot be copied back stays for the task's next turn. */
  async close(): Promise<void> {
    await Promise.allSettled(this.parts.values());
    this.parts.clear();
    clearInterval(this.timer);
    this.timer = undefined;
    await this.syncing;
    for (const release of this.releases.splice(0)) release();
    for (const config of this.configs.splice(0)) await config.close();
  }

  private partsFor(command: string): Promise<Part>[] {
    const { configFolders, name: adapter } = this.executor.adapter;
    const once = (path: string, open: () => Promise<Part>): Promise<Part> => {
      const part = this.parts.get(path) ?? open();
      this.parts.set(path, part);
      return part;
    };
    if (configFolders)
      return configFolders.map((folder, at) => once(folder.path, () => this.openDeclared(folder, `${at}`)));
    return usualNames(adapter, command)
      .flatMap((name) => [`.${name}`, `.${name}.json`, `.config/${name}`, `.local/share/${name}`])
      .map((path) => once(path, () => this.openUsual(path)));
  }

  private openDeclared(folder: ConfigFolder, label: string): Promise<Part> {
    const { environment } = this.executor;
    const moved = folder.variable && environment[folder.variable];
    if (!moved) return this.openCopy(folder, inHome(folder.path, environment), label);
    return this.openCopy(
      { ...folder, settings: folder.settings?.map((name) => basename(name)) },
      moved,
      label,
    );
  }

  private async openUsual(path: string): Promise<Part> {
    const real = inHome(path, this.executor.environment);
    if (!existsSync(real) || this.executor.openedPaths.some((opened) => holds(opened, real))) return {};
    const folder = describeFolder(path, real);
    const logins = folder?.logins.map((name) => join(real, name)) ?? [];
    // With no mounts, only an XDG variable can lead a program to a copy.
    if (!this.processes.canMount && !path.includes('/')) {
      this.releases.push(...logins.map((login) => this.executor.holdCredentialsIn(login)));
      return {
        readable: [real],
        writable: [...logins, ...(folder?.state ?? []).map((name) => join(real, name))],
      };
    }
    if (folder) return this.openCopy(folder, real, encodeURIComponent(path));
    const source = join(this.privateFolder('files'), path.replaceAll('/', '-'));
    copyFileSync(real, source);
    return { replaced: [{ path: real, source }] };
  }

  private async openCopy(folder: ConfigFolder, real: string, label: string): Promise<Part> {
    const config = new PrivateConfig(folder, real, this.privateFolder(label));
    await config.open(this.site.resumeId ?? null);
    this.configs.push(config);
    this.releases.push(...config.logins.map(({ copy }) => this.executor.holdCredentialsIn(copy)));
    // A failure here is met again, and reported, by `close`.
    const sync = (): Promise<unknown> => Promise.allSettled(this.configs.map((each) => each.syncLogins()));
    this.timer ??= setInterval(() => void (this.syncing = this.syncing.then(sync)), SYNC_MS).unref();
    const { copy, shown } = config;
    return folder.variable
      ? { readable: shown, env: { [folder.variable]: copy }, writable: [copy] }
      : { readable: shown, replaced: [{ path: real, source: copy }] };
  }

  private privateFolder(label: string): string {
    return this.processes.privateFolders
      .of(this.site.owner)
      .folder('agents', this.executor.adapter.name, label);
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
