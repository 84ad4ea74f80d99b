import { fileURLToPath } from 'node:url';
import { execa, type Options } from 'execa';
import { onTestFinished } from 'vitest';
import { cleanEnvironment } from './core.js';

export const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

type Variables = Record<string, string | undefined>;

/** Runs the built command with its home and data under `folder`. It never throws on an exit status. */
export function cpa(
  folder: string,
  args: string[],
  env: Variables = {},
  options: Pick<Options, 'input' | 'cwd'> = {},
) {
  return execa(process.execPath, [MAIN, ...args], {
    cwd: folder,
    env: cleanEnvironment(folder, env),
    extendEnv: false,
    reject: false,
    input: '',
    ...options,
  });
}

/** Starts `run`, `up` or `serve`, waits until it listens, and ends it with the test or when `atEnd` says. */
export async function startDaemon(
  folder: string,
  args: string[],
  env: Variables = {},
  atEnd: (end: () => Promise<void>) => unknown = onTestFinished,
) {
  const child = cpa(folder, args, env);
  let log = '';
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  atEnd(async () => {
    child.kill('SIGKILL');
    await child;
  });
  const url = await new Promise<string>((resolve, reject) => {
    let found: string | undefined;
    child.stderr.on('data', (chunk) => {
      log += chunk;
      // Each search copies the whole log, which grows long.
      found ??= /"url":"([^"]+)","msg":"Listening"/.exec(log)?.[1];
      if (found) resolve(found);
    });
    void child.then(({ exitCode }) => reject(new Error(`cpa ${args[0]} exited with ${exitCode}:\n${log}`)));
  });
  return {
    url,
    pid: child.pid!,
    log: () => log,
    output: () => output,
    exited: () => child.then((result) => result),
    stop: (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), child.then((result) => result)),
  };
}
