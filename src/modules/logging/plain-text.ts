import { stripVTControlCharacters } from 'node:util';

/** Text that a terminal shows as it is: escape sequences and other control characters are taken out. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** As in "1 file" and "3 files". */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
