import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from '../config/settings.js';
import type { BareRepository } from '../git/bare-repository.js';
import { GitError } from '../git/git-error.js';
import type { Git, GitOptions } from '../git/git.js';
import type { GitConfig } from '../git/git-environment.js';
import type { Secrets } from '../portability/secrets.js';
import { explain, explained } from './forge-failure.js';
import type { ForgeToken } from './forge-token.js';
import { gitCredentials } from './git-credentials.js';
import { RemoteAddress } from './remote-address.js';
import type { MirrorStore } from './mirror-store.js';
import type { ScratchSpace } from './scratch-space.js';
import { whileGrowing } from './stall-watch.js';

export interface MirrorServices {
  readonly git: Git;
  readonly scratch: ScratchSpace;
  readonly settings: Settings;
  readonly secrets: Secrets;
  readonly token: ForgeToken;
  /** Aborted when the process shuts down. */
  readonly closing: AbortSignal;
}

export interface ViewOptions extends GitOptions {
  readonly gitDir: string;
  readonly config: GitConfig;
  readonly signal: AbortSignal;
  /** How long a transfer may make no progress. */
  readonly timeoutSeconds: number;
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

  /** The configured repository, or else the one that the mirror's remote pushes to. */
  async address(): Promise<RemoteAddress | undefined> {
    return this.configured ?? (await this.pushAddresses())[0];
  }

  async explain(stderr: string, verdict: string): Promise<string> {
    return explain(this.services, await this.address(), stderr, verdict);
  }

  /** Runs a command that reads from the forge. Its error has the forge's own words. */
  async read(args: readonly string[], options: ViewOptions): Promise<string> {
    try {
      return await this.services.git.run(args, options);
    } catch (error) {
      throw await explained(this.services, await this.address(), error);
    }
  }

  async view<Result>(
    content: Partial<Pick<BareRepository, 'head' | 'refs'>>,
    work: (options: ViewOptions) => Promise<Result>,
  ): Promise<Result> {
    const { store, remote } = this;
    const access = await gitCredentials(this.configured, this.services.token);
    const [address] = await this.pushAddresses();
    const ssh = address?.usesSsh ? await this.services.git.sshVariables(store.gitDir, address.url) : {};
    return this.services.scratch.with((gitDir) => {
      const config: GitConfig = [['include.path', join(store.gitDir, 'config')]];
      store.lend(gitDir, { head: 'ref: refs/heads/unborn', ...content, alternates: undefined, config });
      return work({
        gitDir,
        cwd: this.folder,
        network: true,
        signal: this.services.closing,
        timeoutSeconds: this.services.settings.pool.fetchTimeout,
        renewOnProgress: true,
        env: { GIT_OBJECT_DIRECTORY: store.objectsDir, ...access.env, ...ssh },
        config: [[`remote.${remote}.mirror`, 'false'], ['fetch.writeCommitGraph', 'false'], ...access.config],
      });
    });
  }

  /** Runs git-lfs on the mirror's content. A link leads there: it would take a storage setting for a local forge's too. */
  async lfs(args: readonly string[], view: ViewOptions): Promise<void> {
    mkdirSync(this.store.lfsDir, { recursive: true });
    symlinkSync(dirname(this.store.lfsDir), join(view.gitDir, 'lfs'));
    const progress = join(view.gitDir, 'lfs-progress');
    const { exitCode, stdout, stderr } = await whileGrowing(progress, view.timeoutSeconds, (stalled) =>
      this.services.git.attempt(['lfs', ...args], {
        ...view,
        timeoutSeconds: undefined,
        signal: AbortSignal.any([view.signal, stalled]),
        env: { ...view.env, GIT_LFS_PROGRESS: progress },
        config: [...view.config, ['lfs.storage', 'lfs']],
      }),
    );
    // It lists missing content on stdout.
    const missing = stdout.toString().match(/\(missing\) .*/g) ?? [];
    if (exitCode !== 0) throw GitError.from('lfs', exitCode, [...missing, stderr].join('\n'));
  }

  /** A relative remote path counts from here. */
  private get folder(): string {
    return this.store.gitDir.replace(/\/\.git$/, '');
  }
}
