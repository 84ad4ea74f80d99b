import { fenced } from '../../adapter/prompt/markup.js';
import type { LineComment, ReviewBody } from '../../protocol/ext.js';

const CODE_LINES = 6;
const CODE_CHARS = 1000;

function lineComment({ path, line, side, code, text }: LineComment): string {
  const place = line ? `${path}:${line}${side === 'old' ? ' (as it was before the change)' : ''}` : path;
  const end = code?.trimEnd().split(/\r?\n/).slice(-CODE_LINES).join('\n').slice(-CODE_CHARS);
  return [`On ${place}`, end && fenced(end), text.trim()].filter(Boolean).join('\n');
}

/** A review as the one comment that people and the agent read, whether it came from a forge or from the console. */
export function reviewText({ comment, lines = [] }: ReviewBody): string {
  return [comment?.trim(), ...lines.map(lineComment)].filter(Boolean).join('\n\n');
}
