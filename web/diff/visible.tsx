import type { ReactNode } from 'react';

/** Controls, and characters that reorder text or have no width. Tabs and a line's last CR are ordinary. */
const HIDDEN = /((?![\t]|\r$)[\p{Cc}\p{Cf}\u2028\u2029])/u;

/** Spells out what a reviewer could not otherwise see. */
export function Visible({ text }: { text: string }): ReactNode {
  return text.split(HIDDEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} className="hidden-character">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}
      </span>
    ),
  );
}
