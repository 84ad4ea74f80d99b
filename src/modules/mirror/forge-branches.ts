import { Injectable } from '@nestjs/common';
import type { RepositorySource } from '../config/profile.js';
import { messageOf } from '../errors/errors.js';
import { Git } from '../git/git.js';
import { Log } from '../logging/log.js';
import { ForgeToken } from './forge-token.js';
import { gitCredentials } from './git-credentials.js';
import { RemoteAddress } from './remote-address.js';

const WAIT_SECONDS = 5;

/** Asks a forge for the names of its branches. It needs no mirror, and fetches nothing. */
@Injectable()
export class ForgeBranches {
  constructor(
    private readonly git: Git,
    private readonly token: ForgeToken,
    private readonly log: Log,
  ) {}

  /** Those whose names end as `pattern` says. Null when the forge does not answer soon. */
  async list(source: RepositorySource, pattern: string): Promise<string[] | null> {
    try {
      const address = source.kind === 'forge' ? new RemoteAddress(source.url) : null;
      const [remote, cwd] = source.kind === 'mirror' ? [source.remote, source.path] : [address?.url];
      const lines = await this.git.run(['ls-remote', '--heads', '--', remote ?? '.', pattern], {
        ...(await gitCredentials(address, this.token)),
        cwd,
        network: true,
        timeoutSeconds: WAIT_SECONDS,
      });
      return [...lines.matchAll(/\trefs\/heads\/(.+)$/gm)].map(([, name = '']) => name);
    } catch (error) {
      this.log.info("The forge's branches cannot be listed", { reason: messageOf(error) });
      return null;
    }
  }
}
