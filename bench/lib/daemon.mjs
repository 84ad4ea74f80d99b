import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

/** The built command as a long-running process, with its state under `folder`. */
export class Daemon {
  lines = [];
  #news = new EventEmitter().setMaxListeners(0);

  static async start(args, folder, env = {}, main = MAIN) {
    const daemon = new Daemon([main, ...args], folder, env);
    daemon.url = (await daemon.logged('Listening')).url;
    return daemon;
  }

  constructor(args, folder, env) {
    mkdirSync(folder, { recursive: true });
    this.dataDir = join(folder, 'data');
    this.env = {
      PATH: process.env.PATH,
      HOME: folder,
      CONTROL_PLANE_DATA_DIR: this.dataDir,
      CONTROL_PLANE_AGENT_PORT: '0',
      ...env,
    };
    this.child = spawn(process.execPath, args, {
      env: this.env,
      cwd: folder,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.pid = this.child.pid;
    const kill = () => this.child.kill('SIGKILL');
    process.setMaxListeners(0).prependListener('exit', kill);
    this.exited = once(this.child, 'close').then(() => {
      process.off('exit', kill);
      this.#note({ msg: 'Exited' });
    });
    createInterface(this.child.stderr).on('line', (line) =>
      this.#note(line.startsWith('{') ? JSON.parse(line) : { text: line }),
    );
  }

  /** Waits for a line of the log. A run that fails, or the end of the process, is an error. */
  async logged(message, task) {
    for (let read = 0; ; read++) {
      if (read === this.lines.length) await once(this.#news, 'line');
      const line = this.lines[read];
      if (line.msg === message && (!task || line.task === task)) return line;
      if (/^(Exited|Run failed)/.test(line.msg))
        throw new Error(
          `Waiting for "${message}":\n${this.lines
            .slice(-8)
            .map((entry) => JSON.stringify(entry))
            .join('\n')}`,
        );
    }
  }

  stop() {
    this.child.kill('SIGTERM');
    return this.exited;
  }

  #note(line) {
    this.lines.push(line);
    this.#news.emit('line');
  }
}
