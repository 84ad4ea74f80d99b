import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';

const permissions = [
  'sessions.open',
  'tasks.read',
  'tasks.write',
  'tasks.claim',
  'artifacts.read',
  'artifacts.write',
  'task_types.read',
];

/** A small, valid Agent description, with `spec` laid over its own. */
export function description(spec: Record<string, unknown> = {}, key = 'coder') {
  return {
    apiVersion: 'taimen.ai/v1',
    kind: 'Agent',
    key,
    spec: {
      displayName: 'Coder',
      identity: { kind: 'agent', permissions },
      executor: { kind: 'echo' },
      ...spec,
    },
  };
}

export function writeDescription(folder: string, spec: Record<string, unknown> = {}, key = 'coder') {
  const file = join(folder, `${key}.yaml`);
  writeFileSync(file, stringify(description(spec, key)));
  return file;
}
