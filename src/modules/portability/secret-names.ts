/** How the name of a secret ends, as regular-expression source. `inputTokens` and `tokenFile` name none. */
export const SECRET_NAME_END =
  'pass(?:word|wd|phrase)|secret|token|authorization|credentials?|(?:api|secret|access|private|signing|license)[_-]?key|key_hash';

const SECRET_NAME = new RegExp(`(?:${SECRET_NAME_END})$`, 'i');

/** Words that follow such a name in type annotations, options and examples. */
const ORDINARY_WORDS = new Set(
  `true false null undefined none nil yes no on off string str text number int boolean bool bytes any unknown object
   required optional include omit same-origin inherit read write bearer basic token secret password`.split(
    /\s+/,
  ),
);

/** A reference to a value, or a gap left for one: `$NAME`, `${…}`, `{{…}}`, `%s`, `<your key>`, `***`. */
const PLACEHOLDER = /^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*$|\{[{\w]|%[s(]|<[\w -]+>|[*.…x]{3,}$|…)/;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.slice(-20));
}

export function isPasswordName(name: string): boolean {
  return /(?:pass(?:word|wd|phrase)?|secret)$/i.test(name.slice(-20));
}

/** Whether a value in a secret's place is plainly not one. */
export function isHarmless(value: string): boolean {
  return value.trim() === '' || PLACEHOLDER.test(value) || isOrdinaryWord(value);
}

export function isOrdinaryWord(value: string): boolean {
  return ORDINARY_WORDS.has(value.toLowerCase());
}
