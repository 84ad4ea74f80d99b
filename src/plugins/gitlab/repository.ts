import type { ForgeApi, ForgeRepository } from 'control-plane-agent/plugin';
import { accessCalls } from './access.js';
import { checkCalls } from './checks.js';
import { commentCalls } from './comments.js';
import { issueCalls } from './issues.js';
import { mergeRequestCalls } from './merge-requests.js';
import { ProjectApi } from './project-api.js';

export function openRepository(api: ForgeApi, path: string): ForgeRepository {
  const project = new ProjectApi(api, path);
  return {
    ...accessCalls(project),
    ...issueCalls(project),
    ...commentCalls(project),
    ...mergeRequestCalls(project),
    ...checkCalls(project),
  };
}
