import type { ReactNode } from 'react';

const FENCED = /\n?^(`{3,})[^`\n]*\n([^]*?)\n\1$\n?/m;

/** Text just as it was typed. Only a fenced block is set apart, as code. */
export function Typed({ text }: { text: string }): ReactNode {
  // Each block leaves three parts: the text before it, its fence, and its code.
  return (
    <div className="prose typed">
      {text.split(FENCED).map((part, index) => {
        if (index % 3 === 2) return <pre key={index}>{part}</pre>;
        return index % 3 === 0 && part && <p key={index}>{part}</p>;
      })}
    </div>
  );
}
