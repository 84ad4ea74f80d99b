/** Unseen by a reader, and enough to keep a forge from acting on the characters around it. */
const BREAK = '\u200B';

/** Each matches what comes just before the break. */
const ACTIVE = new RegExp(
  [
    /@(?=\S)/, // a mention
    /[#!](?=\d)|\bGH-(?=\d)/, // an issue or a merge request
    /\/(?:issues|pulls?|merge_requests|work_items)\/(?=\d|incident)/, // the same by its address
    /\b(?:clos|fix|resolv|implement)\w*:?\s+[A-Z]\w*-(?=\d)/, // an issue in another tracker
    /&(?=#|\w+;)/, // any of these as an entity
    /<(?=[a-z!/?])|!(?=\[)/, // HTML, which can hide text, and an image, which is fetched
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** GitLab carries out a line that starts with a slash, after it has dropped the carriage returns. */
export function withoutQuickActions(text: string): string {
  return text.replace(/[\r\0]/g, '').replace(/^([^\S\n]*)\//gm, `$1${BREAK}/`);
}

/** Text that a forge only shows: it mentions nobody, closes nothing and runs no command. */
export function inert(text: string, maxLength = Infinity): string {
  const safe = withoutQuickActions(text).replace(ACTIVE, `$&${BREAK}`);
  return safe.length <= maxLength ? safe : `${safe.slice(0, maxLength - 1).replace(/\p{Cs}$/u, '')}…`;
}

export function inertLine(text: string, maxLength: number): string {
  return inert(text.replace(/\s+/g, ' ').trim(), maxLength);
}

/** A quotation also ends any code block that the text leaves open. */
export function quotation(text: string, maxLength: number): string {
  return inert(text.trim(), maxLength).replace(/^/gm, '> ');
}
