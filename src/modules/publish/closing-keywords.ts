/** The words of GitHub, GitLab and Gitea together. */
const KEYWORD =
  /\b(?:(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?|reopen(?:s|ed)?)/;
/** A reference up to its number: `#`, `owner/name#`, `GH-` or an address. */
const BEFORE_NUMBER =
  /[\w./-]{0,200}[#!]|G[HL]-|https?:\/\/\S{1,300}?\/(?:issues(?:\/incident)?|pulls?|work_items)\//;
const CLOSING = new RegExp(
  `${KEYWORD.source}(?::\\s*|\\s+)(?:issues?\\s+)?(?:${BEFORE_NUMBER.source})(?=\\d)`,
  'gi',
);

/**
 * A commit message that closes no issue when it reaches the default branch. A zero-width space goes before the
 * number. GitLab also closes the rest of a list, but only if it can read the first.
 */
export function withoutClosingKeywords(message: string): string {
  return message.replace(CLOSING, '$&\u200B');
}

/** The same for a title, before which a template such as `fix: {title}` may put the keyword. */
export function titleWithoutClosingKeywords(title: string): string {
  const keyword = 'fix ';
  return withoutClosingKeywords(keyword + title).slice(keyword.length);
}
