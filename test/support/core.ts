import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Log } from '../../src/modules/logging/log.js';
import type { Profile } from '../../src/modules/config/profile.js';
import { readSettings } from '../../src/modules/config/settings.js';
import { Secrets } from '../../src/modules/portability/secrets.js';

/** An environment with nothing of this machine's in it but PATH. */
export function cleanEnvironment(folder: string, extra: Record<string, string | undefined> = {}) {
  const home = join(folder, 'home');
  mkdirSync(home, { recursive: true });
  return {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    CONTROL_PLANE_DATA_DIR: join(folder, 'data'),
    CONTROL_PLANE_AGENT_PORT: '0',
    ...extra,
  };
}

/** What `SharedModule.forRoot` takes. `logged` collects the log's lines. */
export function testCore(folder: string, extra: Record<string, string | undefined> = {}) {
  const secrets = new Secrets();
  const logged: string[] = [];
  const destination = { write: (line: string) => void logged.push(line) };
  const log = new Log({ level: 'debug', destination, mask: (line) => secrets.mask(line) });
  return { settings: readSettings(cleanEnvironment(folder, extra)), log, secrets, logged };
}

export function testProfile(overrides: Partial<Profile> = {}): Profile {
  return {
    agent: null,
    work: {
      onlyAssigned: false,
      workspaceId: null,
      projectId: null,
      includeSubprojects: false,
      taskTypes: [],
    },
    executor: { kind: 'echo', params: null, instructions: null },
    pool: null,
    skills: {
      protocols: [],
      local: [],
      httpOrigins: [],
      mcpOrigins: [],
      audiences: [],
      concurrency: 1,
      env: {},
    },
    checks: false,
    drainSeconds: null,
    ...overrides,
  };
}
