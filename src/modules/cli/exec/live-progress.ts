import type { WriteStream } from 'node:tty';
import type { Attempt, Step } from '../../runner/run/attempt.js';
import { activityLine, duration, progressLine } from '../progress.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

const DOING: Record<Step, string> = {
  prepare: 'Preparing the working copy',
  setup: "Running the repository's setup",
  execute: 'The agent is working',
  check: 'Running the checks',
  commit: 'Committing',
  publish: 'Publishing the branch',
  report: 'Recording the evidence',
  release: 'Releasing the working copy',
};

/** Shows a run as it goes: a line for each thing that happens and, on a terminal, a moving one below them. */
export class LiveProgress {
  private status: string | null = null;

  constructor(private readonly stream: WriteStream) {}

  follow(attempt: Attempt): void {
    const began = performance.now();
    this.show(this.line('task', `${attempt.task.publicId}, attempt ${attempt.run.attempt}`));
    attempt.on('step', (step) => this.show(this.line(step, DOING[step])));
    attempt.on('activity', (activity) => {
      const line = activityLine(activity, this.width);
      if (line !== null) this.show(line);
    });
    if (!this.stream.isTTY) return;

    let frame = 0;
    const timer = setInterval(() => {
      this.status = `${SPINNER[frame++ % SPINNER.length]} ${DOING[attempt.step ?? 'prepare']} (${duration(performance.now() - began)})`;
      this.show();
    }, FRAME_MS);
    attempt.on('finished', () => {
      clearInterval(timer);
      this.status = null;
      this.show();
    });
  }

  /** Takes a line of the log. */
  write(json: string): void {
    const { msg, reason, cause, err } = JSON.parse(json) as Record<string, string | undefined> & {
      err?: { message?: string };
    };
    this.show(
      progressLine(new Date(), 'warning', [msg, reason ?? cause ?? err?.message].filter(Boolean).join(': ')),
    );
  }

  private get width(): number | undefined {
    return (this.stream.isTTY && this.stream.columns) || undefined;
  }

  private line(label: string, text: string): string {
    return progressLine(new Date(), label, text, this.width);
  }

  private show(line?: string): void {
    const erase = this.stream.isTTY ? '\r\x1b[K' : '';
    this.stream.write(
      `${erase}${line === undefined ? '' : `${line}\n`}${this.status?.slice(0, this.width) ?? ''}`,
    );
  }
}
