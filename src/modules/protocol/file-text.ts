/** A file's text as the console gets it. A byte that is not UTF-8 becomes a lone surrogate, so that none is lost. */
const STRAY_BASE = 0xdc00;
const STRAY = /[\udc80-\udcff]/gu;
const NEWLINE = 10;

function utf8(bytes: Uint8Array): string | null {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return null;
  }
}

const bytewise = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : STRAY_BASE + byte)).join('');

export function fileText(bytes: Uint8Array): string {
  const whole = utf8(bytes);
  if (whole !== null) return whole;
  const lines: string[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    const line = bytes.subarray(start, end);
    lines.push(utf8(line) ?? bytewise(line));
  }
  return lines.join('');
}

export function strayByte(character: string): number | null {
  return character.match(STRAY) ? character.charCodeAt(0) - STRAY_BASE : null;
}

/** Well-formed text, for quoting. */
export const asLatin1 = (text: string): string =>
  text.replace(STRAY, (stray) => String.fromCharCode(stray.charCodeAt(0) - STRAY_BASE));
