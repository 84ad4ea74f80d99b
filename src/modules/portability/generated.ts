const SHORTEST = 12;
/** Random text changes between small letters, capitals and digits every two characters or so, and words do not. */
const LONGEST_MEAN_PIECE = 3.5;

/** Short words and numbers with dashes between them, such as `xoxb-your-token-1`. */
export function isPhrase(value: string): boolean {
  return /^[A-Za-z]{1,12}(?:[-_](?:(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})\d{0,2}|\d{1,5})){1,32}$/.test(value);
}

/** Whether a value reads as a generator's output, and not as words that someone typed. */
export function looksGenerated(value: string): boolean {
  if (isPhrase(value)) return false;
  const start = value.slice(0, 256);
  const pieces = start.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  const { length } = pieces.join('');
  const hex = /[\da-f]{24,}/i.exec(start)?.[0] ?? '';
  return (
    (length >= SHORTEST && length / pieces.length < LONGEST_MEAN_PIECE) || (/\d/.test(hex) && /\D/.test(hex))
  );
}
