import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pTimeout from 'p-timeout';
import { Settings } from '../../config/settings.js';
import { SettingsError } from '../../errors/errors.js';
import { Forges } from '../../forge/forges.js';
import { FollowedRepositories, FORGE_LOOP, type ForgeLoopOptions } from './followed-repositories.js';

const WAIT_MS = 5000;

/** Stops a start whose settings could never reach the forge. A forge that is down does not stop it. */
@Injectable()
export class StartCheck implements OnApplicationBootstrap {
  constructor(
    @Inject(FORGE_LOOP) private readonly options: ForgeLoopOptions,
    private readonly repositories: FollowedRepositories,
    private readonly forges: Forges,
    private readonly settings: Settings,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { pullRequests, issueLabel, appId } = this.settings.forge;
    // Git gets an app's token only once the forge is open.
    if (!pullRequests && !appId && !(issueLabel && this.options.polls)) return;
    const given = this.repositories.all().filter(({ config }) => this.options.repositories.includes(config));
    if (given.length === 0 && this.options.repositories.length > 0) {
      throw new SettingsError(
        "Issues and pull requests need a forge, and the repository is a folder or is not pushed to. Give --repo the repository's address on its forge.",
      );
    }
    const opening = given.map(({ url }) =>
      this.forges.open(url).catch((error: unknown) => {
        if (error instanceof SettingsError) throw error;
      }),
    );
    await pTimeout(Promise.all(opening), { milliseconds: WAIT_MS, message: false });
  }
}
