import { PATH_MARK, type Span } from './spans.js';

const COMMON_ROOTS = ['Users', 'home', 'root', 'private', 'var', 'tmp', 'opt', 'mnt', 'Volumes'];

/** A written escape such as `\n`, or a colour code. Each ends in a letter that is no part of what follows. */
const ESCAPE = String.raw`\\[nrt]|\[[\d;]{0,12}m`;

/** An absolute path does not continue a name, a URL or a mark, but may follow `\n`, a colour code or `-I`. */
const START = String.raw`(?:(?<![\p{L}\p{N}_.~/})\]]|[\w*]\*|\w[-+@]|<path>)|(?<=${ESCAPE}|(?:^|\s)-[A-Za-z]|\.\.\.))`;
const REST = String.raw`[^\s"'\x60<>|,;:()[\]{}\\\p{Cc}]{0,65536}`;
const WINDOWS_REST = String.raw`[^\s"'\x60<>|,;:()[\]{}\p{Cc}]{0,65536}`;

const OTHER_NOTATIONS = [
  String.raw`file://(?=[/\w])${REST}`,
  // In an import, `~/` is an alias for the project's own folder.
  String.raw`(?=~/)(?<![\w=~/]|(?:from |import |import\(|require\()["'])~/(?=[\w.])${REST}`,
  String.raw`(?=~/)(?<=[A-Z]=|--[\w-]{1,32}=|${ESCAPE})~/${REST}`,
  String.raw`(?=\w:)(?:(?<![\w%\\])|(?<=${ESCAPE}))(?:[A-Z]:\\{1,2}(?![nrt\\])(?=\w)|[A-Za-z]:[\\/]{1,2}(?=Users|temp|tmp))${WINDOWS_REST}`,
];

const WHOLE_PATH = /^\/[\w.@+-]+\/[\w.@+/-]+$/;
const SCP_ADDRESS = /^[\w.-]+@[\w.-]+:\/\S+$/;

/** Finds paths of this host: under the usual roots, under the configured ones, and in other notations. */
export class HostPaths {
  private readonly roots = new Set<string>();
  private pattern: RegExp | null = null;

  add(root: string): void {
    const trimmed = root.replace(/\/+$/, '');
    if (!trimmed.startsWith('/')) return;
    this.roots.add(trimmed);
    this.pattern = null;
  }

  find(text: string): Span[] {
    if ((!text.includes('/') && !text.includes('\\')) || isRemoteAddress(text)) return [];
    const spans: Span[] = [];
    for (const { 0: match, 1: root = '', index } of text.matchAll((this.pattern ??= this.compile()))) {
      spans.push(spanOf(withoutFullStop(match, root.length), index, root));
    }
    return spans;
  }

  private compile(): RegExp {
    const configured = [...this.roots]
      .sort((a, b) => b.length - a.length)
      .map((root) => {
        const literal = root.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
        // A deep root is unmistakable wherever it stands. `/data` is not, in `src/data`.
        return root.split('/').length > 3 ? literal : `${START}${literal}(?![\\w-]|\\.\\w)`;
      });
    const common = `${START}/(?:${COMMON_ROOTS.join('|')})(?=/)`;
    return new RegExp(
      [`(?=/)(${[...configured, common].join('|')})${REST}`, ...OTHER_NOTATIONS].join('|'),
      'gu',
    );
  }
}

/** A value that is nothing but an absolute path counts as the host's, whatever its root. */
export function findWholePath(text: string): Span[] {
  return WHOLE_PATH.test(text) ? [spanOf(text, 0, '')] : [];
}

/** `git@host:/var/git/service.git` names a folder of the forge, which a merge needs as it is. */
function isRemoteAddress(text: string): boolean {
  return text.endsWith('.git') && SCP_ADDRESS.test(text);
}

function withoutFullStop(path: string, shortest: number): string {
  let end = path.length;
  while (end > shortest && '.!?*\\'.includes(path.charAt(end - 1))) end--;
  return path.slice(0, end);
}

/** A path of four segments or more keeps its last one, which tells a reader the file and not the place. */
function spanOf(path: string, start: number, root: string): Span {
  const segments = path
    .replace(/^file:/, '')
    .split(/[\\/]/)
    .filter(Boolean);
  const keepsName = segments.length >= 4 && path.slice(root.length, -1).search(/[\\/]/) >= 0;
  return { start, end: start + path.length, mark: keepsName ? `${PATH_MARK}/${segments.at(-1)}` : PATH_MARK };
}
