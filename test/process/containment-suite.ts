import { closeSync, existsSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import type { OutputLine } from '../../src/modules/process/process-types.js';
import { cleanEnvironment, DEFAULT_SANDBOX } from '../support/core.js';
import { containment, uniqueSleep } from './support.js';

/** A separate runner process, from the build, that runs `script` and waits. */
export function startRunner(folder: string, env: Record<string, string>, script: string, owner = 'T-1') {
  const dist = new URL('../../dist/modules', import.meta.url).href;
  const request = { command: 'sh', args: ['-c', script], cwd: join(folder, 'work'), owner };
  const program = `
    import { readSettings } from '${dist}/config/settings.js';
    import { ContainedProcesses } from '${dist}/process/contained-processes.js';
    import { RunnerPaths } from '${dist}/config/folders.js';
    const settings = readSettings(process.env);
    const processes = new ContainedProcesses(settings, console, new RunnerPaths(settings, null));
    await processes.run(${JSON.stringify(request)});`;
  const runner = execa(process.execPath, ['--input-type=module', '-e', program], {
    env: cleanEnvironment(folder, env),
    extendEnv: false,
    reject: false,
  });
  const kill = async () => (runner.kill('SIGKILL'), void (await runner));
  onTestFinished(kill);
  return { kill };
}

/** What holds with the sandbox and without it. */
export function containmentSuite(mode: 'off' | 'bubblewrap' | 'landlock') {
  const base = { ...DEFAULT_SANDBOX, CONTROL_PLANE_AGENT_SANDBOX: mode };
  const setUp = (env: Record<string, string> = {}) => containment({ ...base, ...env });

  it('gives input, both streams and the exit status', async () => {
    const { sh, cwd } = setUp();
    const result = await sh('cat; echo "$PWD"; echo oops >&2; printf last; exit 3', {
      input: 'één\r\ntwo\n',
    });
    expect(result).toEqual({
      ending: 'exited',
      exitCode: 3,
      stderrTail: 'oops\n',
      lines: ['één', 'two', cwd, 'last'],
    });
  });

  it("lowers the priority of a background process's session, on a kernel that has one", async () => {
    const { sh } = setUp();
    const niceOf = async (background: boolean) =>
      (await sh("cat; cut -d ' ' -f 3 /proc/self/autogroup", { input: '', background })).lines;
    const expected = existsSync('/proc/self/autogroup') ? [['19'], ['0']] : [[], []];
    expect([await niceOf(true), await niceOf(false)]).toEqual(expected);
  });

  it('does not begin the tail of stderr in the middle of a line', async () => {
    const script = `{ printf 'token %05000d end\\n' 7; echo last; } >&2`;
    expect((await setUp().sh(script)).stderrTail).toBe('last\n');
  });

  it('ends a descendant whose parents exit as fast as they fork', async () => {
    const { sh } = setUp();
    const { sleep, alive } = uniqueSleep();
    await sh(`hop() { if [ $1 = 0 ]; then exec ${sleep}; else hop $(($1 - 1)) & fi; }; hop 5 >&- 2>&-`, {
      graceSeconds: 0.2,
    });
    await pause(200);
    expect(alive()).toBe(0);
  });

  it('reports death by a signal as a shell does', async () => {
    expect(await setUp().sh('kill -KILL $$')).toMatchObject({
      ending: 'exited',
      exitCode: 137,
      stderrTail: '',
    });
  });

  it('lets a closed pipe end its writer, as in any shell', async () => {
    expect((await setUp().sh('yes | head -1')).stderrTail).toBe('');
  });

  it('passes only the allow-list, named credentials and the given variables', async () => {
    const { sh } = setUp({
      CONTROL_PLANE_API_KEY: 'daemon',
      CONTROL_PLANE_AGENT_PASS_ENV: 'EXTRA C*',
      GITHUB_TOKEN: 'forge',
      SSH_AUTH_SOCK: '/nowhere',
      NODE_OPTIONS: '--trace-warnings',
      https_proxy: 'http://proxy.invalid',
      LC_TIME: 'C',
      EXTRA: '1',
      MODEL_KEY: '2',
      OTHER_MODEL_KEY: '3',
    });
    const { lines } = await sh('env', { credentials: ['MODEL_*'], env: { GIVEN: '4' } });
    // Which caches Landlock leads to the task's own folders depends on the programs of this host.
    const names = lines
      .filter((line) => !/^(?!XDG_|GIT_)\w+=\/\S*\/\.private\//.test(line))
      .map((line) => line.split('=')[0])
      .filter((name) => !/^(_|SHLVL|OLDPWD)$/.test(name));
    const passed =
      'CONTROL_PLANE_PROCESS_MARK EXTRA GIVEN HOME LC_TIME MODEL_KEY PATH PWD XDG_CONFIG_HOME https_proxy';
    const redirected =
      'GIT_CONFIG_GLOBAL JAVA_TOOL_OPTIONS TMPDIR XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME';
    expect(names.sort()).toEqual(
      (mode === 'landlock' ? `${passed} ${redirected}` : passed).split(' ').sort(),
    );
  });

  it('names a command that is missing, and a folder that is missing', async () => {
    const { processes, request, folder } = setUp();
    await expect(processes.run(request('', { command: 'no-such-agent' }))).rejects.toMatchObject({
      code: 'command_not_found',
    });
    await expect(processes.run(request('', { cwd: join(folder, 'gone') }))).rejects.toMatchObject({
      code: 'start_failed',
    });
  });

  it('does not mind input that is never read', async () => {
    expect(await setUp().sh('exit 0', { input: 'x'.repeat(5_000_000) })).toMatchObject({ exitCode: 0 });
  });

  it('cuts a line of many megabytes and reads on', async () => {
    const lines: OutputLine[] = [];
    await setUp().sh('head -c 30000000 /dev/zero | tr "\\0" x; echo; echo next', {
      maxLineBytes: 5,
      onLine: (line) => lines.push(line),
    });
    expect(lines).toEqual([
      { stream: 'stdout', text: 'xxxxx', truncated: true },
      { stream: 'stdout', text: 'next', truncated: false },
    ]);
  });

  it('holds a process back while its listener is busy, and loses no line', async () => {
    const { sh, cwd } = setUp();
    let count = 0;
    let finishedEarly;
    const look = async () =>
      void (finishedEarly = await pause(300).then(() => existsSync(join(cwd, 'done'))));
    await sh('seq 500000; touch done', { onLine: () => (++count === 1 ? look() : undefined) });
    expect({ count, finishedEarly }).toEqual({ count: 500_000, finishedEarly: false });
  });

  it('only drains a stream once the listener has had enough', async () => {
    let [lines, pieces] = [0, 0];
    const onLine = () => ++lines < 3;
    const exit = await setUp().sh('yes | head -c 20000000', { onLine, onOutput: () => void pieces++ });
    expect({ lines, exitCode: exit.exitCode, many: pieces > 10 }).toEqual({
      lines: 3,
      exitCode: 0,
      many: true,
    });
  });

  it('ends the process when the listener throws', async () => {
    const { sleep, alive } = uniqueSleep();
    const onLine = () => Promise.reject(new Error('full'));
    await expect(setUp().sh(`${sleep} & echo go; wait`, { onLine })).rejects.toThrow('full');
    expect(alive()).toBe(0);
  });

  it('holds a conversation over stdin', async () => {
    const { processes, request } = setUp();
    const heard: string[] = [];
    const child = await processes.start(
      request('while read word; do echo "got $word"; done', { onLine: ({ text }) => heard.push(text) }),
    );
    await child.write('one\n');
    await expect.poll(() => heard).toEqual(['got one']);
    await child.write('two\n');
    child.closeInput();
    expect((await child.exited).exitCode).toBe(0);
    expect(heard).toEqual(['got one', 'got two']);
  });

  it.each([
    ['in the background, holding the pipe', (sleep: string) => `${sleep} &`],
    ['in a session of its own', (sleep: string) => `setsid -f ${sleep} >/dev/null 2>&1`],
    [
      'orphaned, in its own session, with no environment',
      (sleep: string) => `setsid -f env -i ${sleep} >&- 2>&-`,
    ],
    ['deaf to SIGTERM', (sleep: string) => `(trap '' TERM; exec setsid -f ${sleep})`],
  ])('ends a descendant that is left %s', async (_name, leave) => {
    const { processes, request } = setUp();
    const { sleep, alive } = uniqueSleep();
    const child = await processes.start(request(`${leave(sleep)}\ncat`, { graceSeconds: 0.2 }));
    await expect.poll(alive).toBe(1);
    child.closeInput();
    expect(await child.exited).toMatchObject({ ending: 'exited', exitCode: 0 });
    expect(alive()).toBe(0);
  });

  it('lets an agent under a shell clean up after SIGTERM', async () => {
    const { sh, cwd } = setUp();
    writeFileSync(
      join(cwd, 'agent'),
      `trap 'trap "" TERM; sleep 0.2; echo clean > saved; exit' TERM; echo up; while :; do sleep 1 & wait; done`,
    );
    const stop = new AbortController();
    const exit = await sh('sh agent; true', {
      signal: stop.signal,
      graceSeconds: 60,
      onLine: () => stop.abort(),
    });
    expect(exit.ending).toBe('stopped');
    expect(readFileSync(join(cwd, 'saved'), 'utf8')).toBe('clean\n');
  });

  it('kills a process that outlasts its time and ignores SIGTERM', async () => {
    const { sleep, alive } = uniqueSleep();
    const exit = await setUp().sh(`trap '' TERM; ${sleep}`, { timeoutSeconds: 0.3, graceSeconds: 0.1 });
    expect([exit.ending, alive()]).toEqual(['timed_out', 0]);
  });

  it('stops a process that has only just been started', async () => {
    const { processes, request } = setUp();
    const child = await processes.start(request(`exec ${uniqueSleep().sleep}`, { graceSeconds: 200 }));
    expect(await child.stop()).toMatchObject({ ending: 'stopped', exitCode: 143 });
  });

  it("leaves another run's processes alone", async () => {
    const { processes, request, sh } = setUp();
    const { sleep, alive } = uniqueSleep();
    const other = processes.start(request(`sleep 0.05; setsid -f ${sleep}; cat`));
    await sh('sleep 0.3');
    await other;
    await expect.poll(alive).toBe(1);
    expect([await processes.reap(), alive()]).toEqual([0, 1]);
  });

  it("hands on none of the daemon's open files, and so no lock", async () => {
    const { sh, folder } = setUp();
    const lock = openSync(join(folder, 'lock'), 'w');
    onTestFinished(() => closeSync(lock));
    const { lines } = await sh('ls /proc/$$/fd; :');
    expect([lines.includes('2'), lines.includes(String(lock))]).toEqual([true, false]);
  });

  it("ends what a killed runner left, and not a live sibling's", async () => {
    const { processes, folder } = setUp();
    const [lost, kept] = [uniqueSleep(), uniqueSleep()];
    const script = (sleep: string) => `setsid -f env -i ${sleep}; ${sleep}`;
    const killed = startRunner(folder, base, script(lost.sleep));
    const sibling = startRunner(folder, base, script(kept.sleep));
    await expect.poll(() => lost.alive() + kept.alive()).toBe(4);

    await killed.kill();
    await processes.reap();
    expect([lost.alive(), kept.alive()]).toEqual([0, 2]);

    await sibling.kill();
    await processes.reap();
    expect(readdirSync(join(folder, 'data/runtime/processes'))).toEqual([]);
  });
}
