import { modelFailure } from 'control-plane-agent/plugin';

const REFUSED_REQUEST = /message="stream error".* small=false .*mode=primary .*?error\.error="?(.*?)"?$/;

/** OpenCode obeys a provider's `retry-after` in silence, even for hours. Only its log tells of the refusal. */
export class RetryWait {
  /** Rejects with the provider's refusal when nothing has followed it in time. */
  readonly tooLong = new Promise<never>((_, reject) => (this.fail = reject));
  declare private fail: (error: Error) => void;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly seconds: number) {}

  takeLog(line: string): void {
    const refusal = REFUSED_REQUEST.exec(line.slice(0, 2000))?.[1];
    if (!refusal) return;
    this.end();
    this.timer = setTimeout(() => this.fail(modelFailure(refusal)), this.seconds * 1000);
  }

  end(): void {
    clearTimeout(this.timer);
  }
}
