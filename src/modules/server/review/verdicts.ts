import { isDeepStrictEqual } from 'node:util';
import type { Approval, CheckResult } from '../../protocol/approvals.js';
import type { JsonObject } from '../../protocol/common.js';
import { rejectionMessage, skillMessage } from '../../protocol/daemon-comments.js';
import type { Invocation } from '../../protocol/skills.js';
import { INTERNAL, type StoredArtifact } from '../store/records.js';
import type { ArtifactDemand } from './acceptance.js';

/** How one check ended. */
export interface Verdict extends Omit<CheckResult, 'key' | 'kind' | 'source'> {
  /** Another run of the agent would not help. */
  readonly held?: boolean;
}

export const SKIPPED: Verdict = { status: 'skipped', reason: 'condition_unmet', evidence: [] };

export function failed(reason: string, message: string, more: Partial<Verdict> = {}): Verdict {
  return { status: 'failed', reason, message, evidence: [], ...more };
}

export function artifactVerdict(
  { type, mediaTypes, content }: ArtifactDemand,
  artifact: StoredArtifact | undefined,
): Verdict {
  if (!artifact) return failed('artifact_missing', `the task has no artifact of type ${type}`);
  if (mediaTypes?.length && !mediaTypes.includes(artifact.mediaType?.split(';')[0] ?? '')) {
    return failed(
      'artifact_missing',
      `the ${type} artifact must be an upload of type ${mediaTypes.join(' or ')}`,
    );
  }
  if (content === 'required' && artifact.contentState !== 'stored' && artifact[INTERNAL].inlineBytes === 0) {
    return failed('artifact_missing', `the ${type} artifact has no content`);
  }
  return { status: 'passed', reason: null, evidence: [{ kind: 'artifact', ref: artifact.id }] };
}

export function reviewVerdict({ id, status, comment }: Approval): Verdict {
  const evidence = [{ kind: 'approval', ref: id }];
  if (status === 'approved') return { status: 'passed', reason: null, evidence };
  return failed('approval_rejected', rejectionMessage(comment), { evidence });
}

/** An answer other than the expected one is the agent's to mend. A call that gave no answer is a person's. */
export function skillVerdict({ id, skill, status, output, error }: Invocation, expect: JsonObject): Verdict {
  const evidence = [{ kind: 'skill_invocation', ref: id }];
  const name = `${skill.name}@${skill.version}`;
  if (status !== 'succeeded' || !output) {
    const reason = error?.code === 'no_result' ? 'no_result' : 'skill_failed';
    const cause = [error?.code, error?.message].filter(Boolean).join(': ');
    return failed(reason, skillMessage(name, 'failed with', cause), {
      evidence,
      held: true,
      details: { ...error?.details, code: error?.code },
    });
  }
  if (Object.entries(expect).every(([key, value]) => isDeepStrictEqual(output[key], value))) {
    return { status: 'passed', reason: null, evidence, details: output };
  }
  const words = [output.reason, output.details].filter((part) => typeof part === 'string').join(': ');
  const answer = (words || `${JSON.stringify(output)}, not ${JSON.stringify(expect)}`).slice(0, 4000);
  return failed('expectation_not_met', skillMessage(name, 'answered', answer), { evidence, details: output });
}
