/** Keeps a job from overlapping itself: whoever asks for one that is under way shares its result. */
export class SingleFlight<Result = void> {
  private readonly running = new Map<string, Promise<Result>>();

  /** Jobs with different keys run side by side. */
  run(job: () => Promise<Result>, key = ''): Promise<Result> {
    const result = this.running.get(key) ?? job().finally(() => this.running.delete(key));
    this.running.set(key, result);
    return result;
  }

  /** Waits for the jobs under way, however they end. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.running.values());
  }
}
