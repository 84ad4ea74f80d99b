import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from '../config/settings.js';
import type { BareRepository } from '../git/bare-repository.js';
import { GitError } from '../git/git-error.js';
import type { Git, GitOptions } from '../git/git.js';
import type { GitConfig } from '../git/git-environment.js';
import type { Secrets } from '../portability/secrets.js';
import { RemoteAddress } from './remote-address.js';
import type { MirrorStore } from './mirror-store.js';
import type { ScratchSpace } from './scratch-space.js';

export interface MirrorServices {
  readonly git: Git;
  readonly scratch: ScratchSpace;
  readonly settings: Settings;
  readonly secrets: Secrets;
  /** Aborted when the process shuts down. */
  readonly closing: AbortSignal;
}

export interface ViewOptions extends GitOptions {
  readonly gitDir: string;
  readonly config: GitConfig;
}

/**
 * Runs git against one remote of a mirror, from a view: a throw-away repository that shares the mirror's
 * objects and settings but not its refs. Git walks every ref that it sees, so this keeps the cost of a fetch
 * or push apart from the number of task branches, and no refspec of the mirror's can move one of them.
 */
export class RemoteConnection {
  constructor(
    readonly services: MirrorServices,
    readonly store: MirrorStore,
    readonly remote: string,
    /** What the runner was told to mirror; null for an operator's mirror, whose own settings say. */
    readonly configured: RemoteAddress | null,
  ) {}

  /** Where a push goes, by the mirror's settings as they are now. */
  async pushAddresses(): Promise<RemoteAddress[]> {
    const config = await this.store.config();
    const [urls = [], pushUrls] = ['url', 'pushurl'].map((key) => config.get(`remote.${this.remote}.${key}`));
    const parse = (url: string): RemoteAddress => new RemoteAddress(url, this.folder);
    for (const address of [...urls, ...(pushUrls ?? [])].map(parse))
      address.secrets.forEach((secret) => this.services.secrets.add(secret));
    return (pushUrls ?? urls).map(parse);
  }

  async view<Result>(
    content: Partial<Pick<BareRepository, 'head' | 'refs'>>,
    work: (options: ViewOptions) => Promise<Result>,
  ): Promise<Result> {
    const { store, remote } = this;
    const access = this.configured?.access;
    await this.pushAddresses();
    return this.services.scratch.with((gitDir) => {
      const config: GitConfig = [['include.path', join(store.gitDir, 'config')]];
      store.lend(gitDir, { head: 'ref: refs/heads/unborn', ...content, alternates: undefined, config });
      return work({
        gitDir,
        cwd: this.folder,
        network: true,
        signal: this.services.closing,
        timeoutSeconds: this.services.settings.pool.fetchTimeout,
        env: { GIT_OBJECT_DIRECTORY: store.objectsDir, ...access?.env },
        config: [
          [`remote.${remote}.mirror`, 'false'],
          ['fetch.writeCommitGraph', 'false'],
          ...(access?.config ?? []),
        ],
      });
    });
  }

  /** Runs git-lfs on the mirror's content. A link leads there: it would take a storage setting for a local forge's too. */
  async lfs(args: readonly string[], view: ViewOptions): Promise<void> {
    mkdirSync(this.store.lfsDir, { recursive: true });
    symlinkSync(dirname(this.store.lfsDir), join(view.gitDir, 'lfs'));
    const { exitCode, stdout, stderr } = await this.services.git.attempt(['lfs', ...args], {
      ...view,
      config: [...view.config, ['lfs.storage', 'lfs']],
    });
    // It lists missing content on stdout.
    const missing = stdout.toString().match(/\(missing\) .*/g) ?? [];
    if (exitCode !== 0) throw GitError.from('lfs', exitCode, [...missing, stderr].join('\n'));
  }

  /** A relative remote path counts from here. */
  private get folder(): string {
    return this.store.gitDir.replace(/\/\.git$/, '');
  }
}
