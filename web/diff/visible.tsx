import type { ReactNode } from 'react';
import { strayByte } from '../../src/modules/protocol/file-text';

/** Controls, characters that reorder text or have no width, and bytes that are not UTF-8. Tabs are ordinary. */
const HIDDEN = /((?!\t)[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029])/u;

function nameOf(character: string): string {
  const hex = (value = 0): string => value.toString(16).toUpperCase();
  const byte = strayByte(character);
  if (byte !== null) return `${byte > 0xa0 ? `${String.fromCharCode(byte)} ` : ''}0x${hex(byte)}`;
  return character === '\r' ? 'CR' : `U+${hex(character.codePointAt(0)).padStart(4, '0')}`;
}

/** Spells out what a reviewer could not otherwise see. */
export function Visible({ text }: { text: string }): ReactNode {
  return text.split(HIDDEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} className="hidden-character">
        {nameOf(part)}
      </span>
    ),
  );
}
