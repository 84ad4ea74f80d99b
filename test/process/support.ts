import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { RunnerPaths } from '../../src/modules/config/folders.js';
import type { Profile } from '../../src/modules/config/profile.js';
import { ContainedProcesses } from '../../src/modules/process/contained-processes.js';
import type { ProcessRequest } from '../../src/modules/process/process-types.js';
import { HostSandbox } from '../../src/modules/process/sandbox/host-sandbox.js';
import { Landlock } from '../../src/modules/process/sandbox/landlock/landlock.js';
import { DEFAULT_SANDBOX, testCore, testProfile } from '../support/core.js';
import { scratch } from '../support/scratch.js';

export function containment(
  env: Record<string, string | undefined>,
  profile: Partial<Profile> = {},
  folder = scratch(),
  highestAbi?: number,
) {
  const { settings, log, logged } = testCore(folder, { ...DEFAULT_SANDBOX, ...env });
  const backends = highestAbi === undefined ? undefined : [new Landlock(settings, highestAbi)];
  const { pool, skills } = testProfile(profile);
  const paths = new RunnerPaths(settings, pool, skills.local);
  const sandbox = new HostSandbox(settings, log, paths, backends);
  const processes = new ContainedProcesses(settings, log, paths, sandbox);
  onTestFinished(() => processes.privateFolders.release('T-1', true));
  onTestFinished(() => processes.onApplicationShutdown());
  const cwd = join(folder, 'work');
  mkdirSync(cwd, { recursive: true });

  const request = (script: string, extra: Partial<ProcessRequest> = {}): ProcessRequest => ({
    command: 'sh',
    args: ['-c', script],
    cwd,
    owner: 'T-1',
    ...extra,
  });
  /** Runs a shell script and collects its stdout. */
  const sh = async (script: string, extra: Partial<ProcessRequest> = {}) => {
    const lines: string[] = [];
    const exit = await processes.run(
      request(script, { onLine: ({ stream, text }) => stream !== 'stdout' || lines.push(text), ...extra }),
    );
    return { ...exit, lines };
  };
  return { processes, sandbox, folder, cwd, home: join(folder, 'home'), settings, logged, request, sh };
}

/** A `sleep` command of about five minutes that no other process on the machine has, and a count of its copies. */
export function uniqueSleep() {
  const seconds = `300.${String(Math.random()).slice(2)}`;
  const pids = () =>
    readdirSync('/proc').filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
      } catch {
        return false;
      }
    });
  onTestFinished(() => pids().forEach((pid) => process.kill(Number(pid), 'SIGKILL')));
  return { sleep: `sleep ${seconds}`, alive: () => pids().length };
}
