import { findTokens } from '../portability/token-patterns.js';
import type { Secrets } from '../portability/secrets.js';
import { mergeSpans, replaceSpans } from '../portability/spans.js';
import type { CommitRequest } from './evidence.js';

const WIP_TRAILER = 'Control-Plane-WIP: true';

/** A secret in the title is masked: no attempt could take it out, so the gate would hold the task for ever. */
export function commitMessage(publicId: string, { title, wip }: CommitRequest, secrets: Secrets): string {
  const line = (text: string): string => {
    const masked = replaceSpans(text, mergeSpans([...secrets.find(text), ...findTokens(text)]), text.length);
    return masked.replace(/[\p{Cc}\s]+/gu, ' ').trim();
  };
  return wip === undefined
    ? `${publicId}: ${line(title)}`
    : `${publicId}: work in progress (${line(wip)})\n\n${WIP_TRAILER}`;
}

/** Whether a commit with this message can be handed in as it is. */
export function isResultMessage(message: string, publicId: string): boolean {
  const id = publicId.replaceAll('.', '\\.');
  return new RegExp(`(?<![\\w-])${id}(?![\\w-])`).test(message) && !message.includes(WIP_TRAILER);
}
