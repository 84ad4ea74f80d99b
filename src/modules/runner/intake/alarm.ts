/** A pause that a cue cuts short. A cue that comes while nobody waits is kept for the next pause. */
export class Alarm {
  private rung = false;
  private wake: (() => void) | undefined;

  ring(): void {
    this.rung = true;
    this.wake?.();
  }

  async wait(milliseconds: number): Promise<void> {
    if (!this.rung) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((this.wake = resolve), milliseconds)));
      clearTimeout(timer);
    }
    this.rung = false;
  }
}
