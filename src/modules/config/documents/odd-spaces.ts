import { type Document, parseDocument, Scalar, visit } from 'yaml';

/** They look like a space, or like nothing, and come with text that is copied from a page or a chat. */
const ODD = String.raw`[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000]`;
const ANY = new RegExp(ODD);
/** Where YAML would have taken a plain space for its own syntax. */
const AS_SYNTAX = new RegExp(String.raw`(?<=^(?:-|[\w.-]+:)?)${ODD}|${ODD}(?=#|$)`);

/** Names the first odd space in `text`; null when there is none. */
export function oddSpaceIn(text: string): string | null {
  const code = ANY.exec(text)?.[0].charCodeAt(0);
  if (code === undefined) return null;
  const kind = code === 0xa0 || code === 0x202f ? 'a no-break space' : 'an unusual or invisible space';
  return `${kind} (U+${code.toString(16).toUpperCase().padStart(4, '0')})`;
}

/** The fault of a document in which an odd space stands for a plain one. Those in prose are left alone. */
export function oddSpaceFault(text: string, document: Document): string | null {
  const at = ANY.test(text) ? (inScalars(text, document) ?? causingError(text, document)) : null;
  if (at === null) return null;
  const line = text.slice(0, at).split('\n').length;
  return `has ${oddSpaceIn(text.slice(at))} in line ${line}. Replace it with a plain space`;
}

function inScalars(text: string, document: Document): number | null {
  let found: number | null = null;
  visit(document, {
    Scalar(role, { type, range }) {
      if (type !== Scalar.PLAIN || !range) return undefined;
      const at = text.slice(range[0], range[1]).search(role === 'key' ? ANY : AS_SYNTAX);
      if (at < 0) return undefined;
      found = range[0] + at;
      return visit.BREAK;
    },
  });
  return found;
}

function causingError(text: string, { errors: [error] }: Document): number | null {
  if (!error) return null;
  const mended = parseDocument(text.replace(new RegExp(ODD, 'g'), ' '), { uniqueKeys: false });
  if (mended.errors.length > 0) return null;
  const lineStart = text.lastIndexOf('\n', error.pos[0]) + 1;
  const near = text.slice(lineStart).search(ANY);
  return near < 0 ? text.search(ANY) : lineStart + near;
}
