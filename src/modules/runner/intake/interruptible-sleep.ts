/** A pause that `interrupt` cuts short. An interruption that comes while nobody waits is kept for the next pause. */
export class InterruptibleSleep {
  private interrupted = false;
  private wake: (() => void) | undefined;

  interrupt(): void {
    this.interrupted = true;
    this.wake?.();
  }

  async wait(milliseconds: number): Promise<void> {
    if (!this.interrupted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((this.wake = resolve), milliseconds)));
      clearTimeout(timer);
    }
    this.interrupted = false;
  }
}
