import { stripVTControlCharacters } from 'node:util';

/** Text that a terminal shows as it is: escape sequences and other control characters are taken out. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}
