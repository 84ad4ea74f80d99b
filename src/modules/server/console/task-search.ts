const NUMBER_DIGITS = 6;

/** The texts that a searched word may stand for: a task also goes by `#13`, `TASK-13` and its branch's name. */
export function spellingsOf(word: string): string[] {
  const id = word.replace(/^(origin\/)?task\/(?=.)/i, '');
  const [, prefix = '', number] = /^(?:#|([a-z]+)-)(\d+)$/i.exec(id) ?? [];
  return [...new Set([word, id]), ...(number ? [`${prefix}-${number.padStart(NUMBER_DIGITS, '0')} `] : [])];
}
