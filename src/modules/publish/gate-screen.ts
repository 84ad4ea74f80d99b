import { Injectable } from '@nestjs/common';
import type { CodedError } from '../config/errors.js';
import type { Screen, Screened } from '../workspace/screen.js';
import { holdFor } from './gate/hold.js';
import { OutgoingGate } from './gate/outgoing-gate.js';

/** The gate stands before the mirror, so that whatever is there may be pushed. */
@Injectable()
export class GateScreen implements Screen {
  constructor(private readonly gate: OutgoingGate) {}

  async objection(commits: Screened): Promise<CodedError | null> {
    const findings = await this.gate.inspect(commits);
    return findings.length > 0 ? holdFor(findings) : null;
  }
}
