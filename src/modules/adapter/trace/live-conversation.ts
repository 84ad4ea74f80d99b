import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors/errors.js';
import type { Log } from '../../logging/log.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { MOST_ENTRIES_AT_ONCE } from '../../protocol/conversation.js';
import type { Transcript } from './transcript.js';

/** Entries that follow each other faster than this share a request. */
const GATHER_MS = 250;
const FLUSH_MS = 5000;

/** Posts a turn's transcript as it grows, where the server takes it. No run depends on that: the artifact has it all. */
export class LiveConversation {
  /** The server has no such call. */
  unsupported = false;
  private sent = 0;
  private sending: Promise<void> | null = null;
  private readonly hurry = new AbortController();
  private readonly over = new AbortController();

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly runId: string,
    private readonly transcript: Transcript,
    private readonly log: Log,
  ) {
    transcript.onEntry = () => void (this.sending ??= this.send());
  }

  /** Waits a bounded time for what is still to be posted. It never rejects. */
  async flush(): Promise<void> {
    this.hurry.abort();
    const timer = setTimeout(() => this.over.abort(), FLUSH_MS);
    await this.sending;
    clearTimeout(timer);
  }

  /** After a refusal `sending` stays set, so nothing more is posted. */
  private async send(): Promise<void> {
    try {
      while (this.sent < this.transcript.entries.length) {
        await sleep(GATHER_MS, null, { signal: this.hurry.signal }).catch(() => null);
        const entries = this.transcript.entries.slice(this.sent, this.sent + MOST_ENTRIES_AT_ONCE);
        const options = { portable: true, signal: this.over.signal };
        await this.client.ext('POST', path`/runs/${this.runId}/conversation`, { entries }, options);
        this.sent += entries.length;
      }
      this.sending = null;
    } catch (error) {
      this.unsupported = error instanceof ControlPlaneError && error.status === 404;
      this.log.debug('The conversation is not posted as it happens', { cause: messageOf(error) });
    }
  }
}
