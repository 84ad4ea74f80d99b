import { Injectable } from '@nestjs/common';
import type { CodedError } from '../../errors/errors.js';
import type { CommitGate, GatedCommits } from '../../workspace/commit-gate.js';
import { holdFor } from './hold.js';
import { OutgoingGate } from './outgoing-gate.js';

/** The gate stands before the mirror, so that whatever is there may be pushed. */
@Injectable()
export class MirrorGate implements CommitGate {
  constructor(private readonly gate: OutgoingGate) {}

  async objection(commits: GatedCommits): Promise<CodedError | null> {
    const findings = await this.gate.inspect(commits);
    return findings.length > 0 ? holdFor(findings) : null;
  }
}
