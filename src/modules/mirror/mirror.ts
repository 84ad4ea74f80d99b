import { hasCode } from '../errors/errors.js';
import { Remote } from './remote.js';
import { RemoteAddress } from './remote-address.js';
import { RemoteConnection, type MirrorServices } from './remote-connection.js';
import { MirrorStore } from './mirror-store.js';

export interface MirrorLocation {
  readonly gitDir: string;
  readonly objectFormat: string;
  readonly remote: string | null;
  /** The forge of a mirror that the runner made; null for an operator's. */
  readonly address: RemoteAddress | null;
}

/** A local repository from which copies borrow their objects, and in which task branches live on. */
export class Mirror extends MirrorStore {
  readonly name: string;
  /** Null when the mirror is used as it is. */
  readonly forge: Remote | null;
  /** Whether the runner made it. */
  readonly owned: boolean;

  constructor(
    private readonly services: MirrorServices,
    { gitDir, objectFormat, remote, address }: MirrorLocation,
  ) {
    super(services.git, gitDir, objectFormat);
    this.name = (address ?? new RemoteAddress(gitDir)).name;
    this.owned = address !== null;
    this.forge = remote === null ? null : new Remote(new RemoteConnection(services, this, remote, address));
  }

  /** Its forge, or else whatever remotes it has. */
  async anyForges(): Promise<Remote[]> {
    if (this.forge) return [this.forge];
    const remotes = [...(await this.config()).keys()].flatMap(
      (key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? [],
    );
    return remotes.map((remote) => new Remote(new RemoteConnection(this.services, this, remote, null)));
  }

  /** Makes sure that a commit's whole tree is here and stays here, fetching it if need be. */
  async obtain(commit: string, signal?: AbortSignal): Promise<boolean> {
    const ref = `refs/remotes/pins/${commit}`;
    if (this.refs.read(ref)) return true;
    const found = (await this.isWhole(commit)) || (await this.fetchCommit(commit, signal));
    if (found) await this.refs.write(ref, commit);
    return found;
  }

  /** Whether a branch of the forge contains the commit, as far as can be seen now. */
  async isOnForge(commit: string): Promise<boolean> {
    try {
      await this.forge?.fetchAll();
      return (
        (await this.run([
          'for-each-ref',
          '--count=1',
          '--contains',
          commit,
          `refs/remotes/${this.forge?.remote}`,
        ])) !== ''
      );
    } catch (error) {
      if (hasCode(error, 'git_failed', 'git_timeout')) return false;
      throw error;
    }
  }

  private async fetchCommit(commit: string, signal?: AbortSignal): Promise<boolean> {
    for (const forge of await this.anyForges()) {
      try {
        await forge.fetchAll(signal);
        if ((await this.isWhole(commit)) || (await forge.fetchRevision(commit, signal))) return true;
      } catch (error) {
        if (!hasCode(error, 'git_failed', 'git_timeout')) throw error;
      }
    }
    return false;
  }

  /** An interrupted fetch can leave a commit without its files. */
  private async isWhole(commit: string): Promise<boolean> {
    const args = ['rev-list', '--quiet', '--objects', '--no-walk', `${commit}^{commit}`, '--'];
    return (await this.git.attempt(args, { gitDir: this.gitDir })).exitCode === 0;
  }
}
