import type { ForgeApi, ForgeRepository } from 'control-plane-agent/plugin';
import { accessCalls } from './access.js';
import { checkCalls } from './checks.js';
import { commentCalls } from './comments.js';
import { issueCalls } from './issues.js';
import { pullRequestCalls } from './pull-requests.js';
import { RepositoryApi } from './repository-api.js';

export function openRepository(api: ForgeApi, path: string): ForgeRepository {
  const repository = new RepositoryApi(api, path);
  return {
    ...accessCalls(repository),
    ...issueCalls(repository),
    ...commentCalls(repository),
    ...pullRequestCalls(repository),
    ...checkCalls(repository),
  };
}
