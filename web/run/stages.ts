import { words } from '../parts/format';

/** The stages shown, each with the runner's steps that belong to it. */
export const STAGES = {
  Prepare: ['claim', 'prepare', 'setup'],
  Agent: ['execute'],
  Check: ['check'],
  Commit: ['commit'],
  Publish: ['publish'],
  Report: ['report', 'release'],
};

export const stageName = (step: string): string =>
  Object.entries(STAGES).find(([, steps]) => steps.includes(step))?.[0] ?? words(step);
