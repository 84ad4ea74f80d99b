import { useDraft } from '../api/stored';
import type { LineComment } from '../api/types';

export interface DraftComment extends LineComment {
  /** The file's content and the line in it, so that the comment is never shown beside other code. */
  anchor: string;
}

export interface LineComments {
  all: DraftComment[];
  /** Adds the comment, or replaces the one on its line. */
  put: (comment: DraftComment) => void;
  remove: (anchor: string) => void;
  clear: () => void;
}

const NONE: DraftComment[] = [];

/** The comments on lines that have gathered for a task's next review. */
export function useLineComments(taskId: string): LineComments {
  const [all, change] = useDraft(`lines/${taskId}`, NONE);
  const others = (anchor: string): DraftComment[] => all.filter((each) => each.anchor !== anchor);
  const inOrder = (one: DraftComment, other: DraftComment): number =>
    one.path.localeCompare(other.path) || (one.line ?? 0) - (other.line ?? 0);
  return {
    all,
    put: (comment) => change([...others(comment.anchor), comment].sort(inOrder)),
    remove: (anchor) => change(others(anchor)),
    clear: () => change(NONE),
  };
}

export const written = ({ all }: LineComments): DraftComment[] => all.filter(({ text }) => text.trim());
