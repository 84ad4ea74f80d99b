/**
 * A file name is bytes, and need not be UTF-8. A raw path holds each byte as one character,
 * so that it goes from git to the file system and back unchanged.
 */
export type RawPath = string;

export function splitRaw(output: Buffer): RawPath[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}

export function joinRaw(paths: Iterable<RawPath>): Buffer {
  return Buffer.from([...paths].map((path) => `${path}\0`).join(''), 'latin1');
}

export function toRaw(text: string): RawPath {
  return Buffer.from(text).toString('latin1');
}

/** For people to read. */
export function fromRaw(path: RawPath): string {
  return Buffer.from(path, 'latin1').toString();
}

/** In git's quotes and in ASCII, for a command that reads one path on each line. */
export function quoteRaw(path: RawPath): string {
  return `"${path.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

/** For `node:fs`. */
export function rawIn(folder: string, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(folder)}/${path}`, 'latin1');
}

/** The top folder is the empty path. */
export function parentOf(path: RawPath): RawPath {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** Every folder on the way to one of the files, the top one included. */
export function foldersOf(files: Iterable<RawPath>): Set<RawPath> {
  const folders = new Set(['']);
  for (const file of files)
    for (let folder = parentOf(file); !folders.has(folder); folder = parentOf(folder)) folders.add(folder);
  return folders;
}
