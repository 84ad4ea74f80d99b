import type { Settings } from '../config/settings.js';
import type { ForgeLoopOptions } from '../server/forge/followed-repositories.js';
import type { Imports } from './context.js';

/** The modules for issues and pull requests. A server with no use for them does not load their code. */
export async function forgeLoop({ forge }: Settings, options: ForgeLoopOptions): Promise<Imports> {
  // A token alone is enough for `task add --issue`.
  const forIssues = options.polls && (forge.issueLabel ?? forge.token ?? forge.tokenFile);
  if (!forge.pullRequests && !forge.appId && !forIssues) return [];
  const { ForgeLoopModule } = await import('../server/forge/forge-loop.module.js');
  return [ForgeLoopModule.forRoot(options)];
}
