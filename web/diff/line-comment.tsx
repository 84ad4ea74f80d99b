import { CloseButton, Textarea } from '@mantine/core';
import { type ReactNode, use } from 'react';
import { asLatin1 } from '../../src/modules/protocol/file-text';
import type { ChangedFile } from '../api/types';
import type { DraftComment } from '../task/line-comments';
import { DiffContext } from './diff-context';
import type { CodeRow } from './diff-rows';

const QUOTED = { lines: 4, characters: 1000 };

export const anchorOf = ({ path, before, after }: ChangedFile, row: CodeRow): string =>
  row.after === null ? `${before}:${row.before}:${path}` : `${after}:${row.after}:${path}`;

export function blankComment(file: ChangedFile, row: CodeRow): DraftComment {
  const quoted = row.block.slice(Math.max(0, row.at + 1 - QUOTED.lines), row.at + 1);
  return {
    anchor: anchorOf(file, row),
    path: file.path,
    line: row.after ?? row.before ?? undefined,
    side: row.after === null ? 'old' : 'new',
    code: asLatin1(quoted.join('\n')).slice(-QUOTED.characters),
    text: '',
  };
}

/** The draft on a line, if it has one. It is stored as it is typed. */
export function LineComment({ anchor }: { anchor: string }): ReactNode {
  const { commenting } = use(DiffContext);
  const comment = commenting?.all.find((each) => each.anchor === anchor);
  if (!commenting || !comment) return null;
  const place = `${comment.side === 'old' ? 'old line' : 'line'} ${comment.line}`;
  return (
    <div className="line-comment row">
      <Textarea
        className="grow"
        aria-label={`Your comment on ${place}`}
        description={`On ${place}. It is saved here, and sent with your review.`}
        resize="vertical"
        autoFocus={commenting.begun === anchor}
        value={comment.text}
        onChange={(event) => commenting.put({ ...comment, text: event.target.value })}
        onBlur={() => commenting.begin(null)}
        onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
      />
      <CloseButton aria-label={`Delete the comment on ${place}`} onClick={() => commenting.remove(anchor)} />
    </div>
  );
}
