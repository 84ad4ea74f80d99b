import { fromMarkdown } from 'mdast-util-from-markdown';
import { findPrivateKeys } from '../../../portability/private-keys.js';
import { mergeSpans, replaceSpans, type Span } from '../../../portability/spans.js';
import { findTokens } from '../../../portability/token-patterns.js';

const MAX_CHARS = 100_000;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cs}]|[^\P{Cc}\n\t]/gu;
const UNRENDERED = /<!--[^]*?(?:-->|$)|<(script|style|template)\b[^]*?(?:<\/\1\s*>|$)|<[?!][^]*?(?:>|$)/gi;
const TAG = /<(\/?[a-z][\w-]*)((?:"[^"]*"|'[^']*'|[^>])*)(?:>|$)/gi;
const ADDRESS = /\b(?:src|href)\s*=\s*["']?(https?:[^\s"'>]+)/i;

type Root = ReturnType<typeof fromMarkdown>;
type Node = Root['children'][number];

/** In the order of the text. A loop, since quotes can be nested deeper than the stack. */
function nodesOf(root: Root, enters: (node: Node) => boolean = () => true): Node[] {
  const found: Node[] = [];
  const open: Node[] = root.children.toReversed();
  for (let node = open.pop(); node; node = open.pop()) {
    found.push(node);
    if ('children' in node && enters(node)) for (const child of node.children.toReversed()) open.push(child);
  }
  return found;
}

const startOf = (node: Node): number => node.position?.start.offset ?? 0;
const endOf = (node: Node): number => node.position?.end.offset ?? 0;
const addressOf = ({ url }: { url: string }): string => (/[\s\p{Cc}]/u.test(url) ? '' : url);

function visibleHtml(html: string): string {
  return html.replace(UNRENDERED, '').replace(TAG, (_tag, name: string, attributes: string) => {
    const address = ADDRESS.exec(attributes)?.[1];
    return address ? `<${name} ${address}>` : `<${name}>`;
  });
}

/** The part of a node that its page does not show, and what stands in for it. */
function hiddenPart(node: Node, source: string, usedLabels: ReadonlySet<string>): Span | null {
  const whole = (mark: string): Span => ({ start: startOf(node), end: endOf(node), mark });
  switch (node.type) {
    case 'html':
      return whole(visibleHtml(node.value));
    case 'image':
      return whole(`![](${addressOf(node)})`);
    case 'imageReference':
      return whole('![]()');
    case 'definition':
      // A footnote is shown, and is a definition only to a parser that does not know them.
      if (node.identifier.startsWith('^') && usedLabels.has(node.identifier)) return null;
      return whole(usedLabels.has(node.identifier) ? `[${node.identifier}]: ${addressOf(node)}` : '');
    case 'link': {
      const text = node.children.at(-1);
      if (!text) return whole('');
      const hides = node.title != null || !addressOf(node);
      return hides ? { start: endOf(text), end: endOf(node), mark: `](${addressOf(node)})` } : null;
    }
    case 'code': {
      if (!node.meta) return null;
      const [opening = ''] = source.slice(startOf(node), endOf(node)).split('\n', 1);
      return {
        start: startOf(node),
        end: startOf(node) + opening.length,
        mark: /^[`~]+\s*\S*/.exec(opening)?.[0] ?? '',
      };
    }
    default:
      return null;
  }
}

/** Text that is not Markdown, such as a title, with no invisible characters and no credentials. */
export function plainText(text: string): string {
  const shown = text.replace(INVISIBLE, '');
  return replaceSpans(shown, mergeSpans([...findTokens(shown), ...findPrivateKeys(shown)]));
}

/** What a person who approved this Markdown could see of it. Code stays as it is. */
export function visibleText(markdown: string): string {
  const source = markdown
    .slice(0, MAX_CHARS)
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n');
  const nodes = nodesOf(fromMarkdown(source));
  const used = new Set(nodes.flatMap((node) => (node.type === 'linkReference' ? [node.identifier] : [])));
  const hidden = nodes.flatMap((node) => hiddenPart(node, source, used) ?? []);
  const rest = markdown.length > MAX_CHARS ? '\n\n[The rest is left out for its length.]' : '';
  return plainText(replaceSpans(source, mergeSpans(hidden))).trim() + rest;
}

/** Whether the text itself mentions the account: a quotation or a piece of code does not. */
export function mentions(markdown: string, login: string): boolean {
  const name = login.replace(/\[bot\]$/, '').toLowerCase();
  if (!markdown.toLowerCase().includes(`@${name}`)) return false;
  return nodesOf(fromMarkdown(markdown.slice(0, MAX_CHARS)), ({ type }) => type !== 'blockquote')
    .flatMap((node) => (node.type === 'text' ? [...node.value.matchAll(/(?<![\w/])@([\w.-]*\w)/g)] : []))
    .some(([, found]) => found?.toLowerCase() === name);
}
