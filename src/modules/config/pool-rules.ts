// Rules that a pool obeys whether it comes from variables or from an Agent description.
import type { FieldProblem } from '../validation/problems.js';

const LONGEST_FOLDER = 200;

export const NEIGHBOURS_NEED_SUPERPROJECT = 'neighbours require a superproject that pins their revisions';

export interface Folder {
  /** The variable or field that gives it. */
  readonly source: string;
  readonly path: string;
}

/** `./libs/sdk/` and `libs/sdk` are one folder. */
export function tidyFolder(path: string): string {
  return path.replace(/^(\.\/)+/, '').replace(/(?<=[^/])\/+$/, '');
}

/** Checks that each folder lies inside a task's folder, and apart from the others. */
export function folderProblems(folders: readonly Folder[]): FieldProblem[] {
  return folders.flatMap(({ source, path }, index) => {
    const gives = `gives the folder ${JSON.stringify(path.slice(0, LONGEST_FOLDER))}`;
    if (!isInsideTaskFolder(path)) {
      return {
        path: source,
        message: `${gives}. It must be a relative path of at most ${LONGEST_FOLDER} characters, with no ".." or ".git" in it and no "." or "-" at its start`,
      };
    }
    const other = folders.slice(0, index).find((earlier) => overlap(earlier.path, path));
    if (!other) return [];
    return {
      path: source,
      message: `${gives}, which overlaps ${JSON.stringify(other.path)} of ${other.source}. Give each a folder of its own, not one inside another`,
    };
  });
}

/** The rules of `git check-ref-format`, and no leading dash. */
export function isRefName(name: string): boolean {
  // eslint-disable-next-line no-control-regex
  return !/^$|^@$|^[-/]|[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|[/.]$/.test(name);
}

export function refProblems(source: string, ref: string): FieldProblem[] {
  if (isRefName(ref)) return [];
  return [
    {
      path: source,
      message: `is ${JSON.stringify(ref.slice(0, 80))}. It must be HEAD or a name that git accepts, such as main`,
    },
  ];
}

function isInsideTaskFolder(path: string): boolean {
  const unsafeSegment = path.split('/').some((segment) => /^(\.{0,2}|\.git)$/i.test(segment));
  return path.length <= LONGEST_FOLDER && !unsafeSegment && !/^[.-]|[\\\p{Cc}]/u.test(path);
}

function overlap(one: string, other: string): boolean {
  return `${one}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${one}/`);
}
