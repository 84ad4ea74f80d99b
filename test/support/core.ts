import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Log } from '../../src/modules/logging/log.js';
import type { Profile } from '../../src/modules/config/profile.js';
import { readSettings } from '../../src/modules/config/settings.js';
import { Secrets } from '../../src/modules/portability/secrets.js';

const hasBubblewrap =
  spawnSync('bwrap', '--ro-bind / / --unshare-pid --proc /proc true'.split(' ')).status === 0;

/** Takes back what `cleanEnvironment` opens, for a test of what the sandbox shows by default. */
export const DEFAULT_SANDBOX = {
  CONTROL_PLANE_AGENT_SANDBOX_READABLE: '',
  CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: '',
};

/**
 * An environment with nothing of this machine's in it but PATH. Scripted agents lie in the checkout and leave
 * marker files in temporary folders, so the sandbox shows both. Only bubblewrap can do that around a hidden data folder.
 */
export function cleanEnvironment(folder: string, extra: Record<string, string | undefined> = {}) {
  const home = join(folder, 'home');
  mkdirSync(home, { recursive: true });
  return {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    CONTROL_PLANE_DATA_DIR: join(folder, 'data'),
    CONTROL_PLANE_AGENT_PORT: '0',
    CONTROL_PLANE_AGENT_SANDBOX: hasBubblewrap ? 'auto' : 'off',
    CONTROL_PLANE_AGENT_SANDBOX_READABLE: fileURLToPath(new URL('../..', import.meta.url)),
    CONTROL_PLANE_AGENT_SANDBOX_WRITABLE: `${tmpdir()},${home}`,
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
