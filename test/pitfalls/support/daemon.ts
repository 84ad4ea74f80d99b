import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { MAIN } from '../../support/cpa.js';

export type Variables = Record<string, string | undefined>;

/** The built command as a long-running process. `through` is a command that it is started by. */
export function launch(args: string[], env: Variables, through: string[] = []) {
  const [program, ...rest] = [...through, process.execPath, MAIN, ...args];
  const child = execa(program, rest, {
    env,
    extendEnv: false,
    reject: false,
    buffer: false,
    cwd: env.HOME,
    stdin: 'ignore',
    stdout: 'ignore',
  });
  let log = '';
  const exited = child.then(({ exitCode }) => exitCode);
  const listening = new Promise<string>((resolve, reject) => {
    let url: string | undefined;
    child.stderr.on('data', (chunk) => {
      log += chunk;
      url ??= /"url":"([^"]+)"[^\n]*"msg":"Listening"/.exec(log)?.[1];
      if (url) resolve(url);
    });
    void exited.then((code) => reject(new Error(`cpa ${args[0]} exited with ${code}:\n${log}`)));
  });
  listening.catch(() => {});
  return {
    pid: child.pid!,
    listening,
    exited,
    stderr: child.stderr,
    log: () => log,
    stop: (signal: NodeJS.Signals) => (child.kill(signal), exited),
  };
}

export type Daemon = ReturnType<typeof launch>;

/** Calls the built-in Control Plane of `dataDir` as its operator. */
export function operatorApi(url: string, dataDir: string) {
  const key = readFileSync(join(dataDir, 'server', 'operator.key'), 'utf8').trim();
  const call = async (method: string, path: string, body?: object): Promise<any> => {
    const response = await fetch(`${url}/api${path}`, {
      method,
      headers: {
        authorization: `Bearer ${key}`,
        ...(body && { 'content-type': 'application/json', 'idempotency-key': crypto.randomUUID() }),
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text);
  };
  return {
    get: (path: string) => call('GET', path),
    list: async (path: string): Promise<any[]> => (await call('GET', path)).items,
    post: (path: string, body: object = {}) => call('POST', path, body),
  };
}

export type Api = ReturnType<typeof operatorApi>;
