import { startTestGitea } from './gitea.js';
import { startGitHub } from './github.js';
import { startGitLab } from './gitlab.js';

export type * from './test-forge.js';

/** A real Gitea, and fakes of the two forges that cannot run here. */
export const FORGES = { gitea: startTestGitea, github: startGitHub, gitlab: startGitLab };
