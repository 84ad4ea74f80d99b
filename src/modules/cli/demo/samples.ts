import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { CodedError, hasCode } from '../../errors/errors.js';
import type { Environment } from '../../config/settings.js';
import { PACKAGE_ROOT } from '../../config/version.js';

const SOURCES = join(PACKAGE_ROOT, 'demo');
const NEIGHBOURS = { money: 'money', 'libs/tax': 'tax' };
const IDENTITY = ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.invalid'];

/** A local forge with a service, two libraries that have moved on, and a superproject that pins their older revisions. */
export class Samples {
  constructor(
    private readonly folder: string,
    private readonly environment: Environment,
  ) {}

  forge(name: string): string {
    return join(this.folder, 'forge', `${name}.git`);
  }

  /** The variables that tell a runner of the neighbours. */
  variables(): Environment {
    const pairs = Object.entries(NEIGHBOURS).map(([path, name]) => `${path}=${this.url(name)}`);
    return {
      CONTROL_PLANE_AGENT_NEIGHBOURS: pairs.join(','),
      CONTROL_PLANE_AGENT_SUPERPROJECT: this.url('platform'),
    };
  }

  async create(): Promise<void> {
    const pins = await Promise.all(
      Object.entries(NEIGHBOURS).map(async ([path, name]) => {
        const pinned = await this.commit(name, `${name}/pinned`, 'First release');
        await this.commit(name, `${name}/latest`, 'Change the behaviour');
        return `160000,${pinned},${path}`;
      }),
    );
    await Promise.all([
      this.commit('shop', 'shop', 'Start the shop'),
      this.commit('platform', 'platform', 'Pin the libraries', pins),
    ]);
  }

  async git(name: string, ...args: string[]): Promise<string> {
    const options = { cwd: this.folder, env: this.environment, extendEnv: false };
    const running = execa('git', [...IDENTITY, '--git-dir', this.forge(name), ...args], options);
    const { stdout } = await running.catch((error: unknown) => {
      throw hasCode(error, 'ENOENT')
        ? new CodedError('git_missing', 'The demo needs git. Install it.')
        : error;
    });
    return stdout.trim();
  }

  private url(name: string): string {
    return pathToFileURL(this.forge(name)).href;
  }

  private async commit(
    name: string,
    source: string,
    message: string,
    gitlinks: readonly string[] = [],
  ): Promise<string> {
    const tree = join(this.folder, 'sources', source);
    await cp(join(SOURCES, source), tree, { recursive: true });
    await mkdir(this.forge(name), { recursive: true });
    await this.git(name, 'init', '--quiet', '--bare', '--initial-branch', 'main');
    await this.git(name, '--work-tree', tree, 'add', '--all');
    for (const link of gitlinks) await this.git(name, 'update-index', '--add', '--cacheinfo', link);
    await this.git(name, '--work-tree', tree, 'commit', '--quiet', '--message', message);
    return this.git(name, 'rev-parse', 'HEAD');
  }
}
