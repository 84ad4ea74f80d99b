import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkBreaks from 'remark-breaks';
import remarkGfm from 'remark-gfm';
import { Fallback } from './fallback';
import { Outward } from './outward';

/** Parsing some texts takes time that grows with the square of their length. */
const PARSED_CHARACTERS = 20_000;

const componentsFor = (text: string): Components => ({
  // `__init__.py` is a name, not a bold word.
  strong: ({ node, children }) => {
    const source = text.slice(node?.position?.start.offset, node?.position?.end.offset);
    return /^__\w+__$/.test(source) ? source : <strong>{children}</strong>;
  },
  a: ({ href, children }) => <Outward href={href}>{children}</Outward>,
  // Loading a picture would tell its host of the visit, and could carry data out in its address.
  img: ({ src, alt }) => <Outward href={src}>{alt || 'image'}</Outward>,
});

/** HTML in the text stays text, links must be http(s), and pictures become links. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <div className="prose plain">{text}</div>;
  if (text.length > PARSED_CHARACTERS) return plain;
  return (
    <Fallback key={text} show={() => plain}>
      <div className="prose">
        <ReactMarkdown remarkPlugins={[remarkGfm, remarkBreaks]} components={componentsFor(text)}>
          {text}
        </ReactMarkdown>
      </div>
    </Fallback>
  );
});
