const GRACE_MS = 5000;

/** Gives an agent that has finished a short time to exit. An MCP server or a background job can keep one alive. */
export class ExitGrace {
  private readonly over = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  /** Aborts when the time is up. */
  get signal(): AbortSignal {
    return this.over.signal;
  }

  /** An agent that takes up work again has all the time that it had before. */
  update(isFinished: boolean): void {
    if (isFinished) {
      this.timer ??= setTimeout(() => this.over.abort(), GRACE_MS);
    } else {
      clearTimeout(this.timer);
      this.timer = undefined;
    }
  }
}
