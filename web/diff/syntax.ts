import type { RootContent } from 'hast';
import { refractor } from 'refractor';
import docker from 'refractor/docker';
import hcl from 'refractor/hcl';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';

export interface Token {
  text: string;
  /** The grammar's classes. */
  type?: string;
}

/** Some grammars take time that grows with the square of a line's length. */
const COLOURED_CHARACTERS = 1000;

/** Endings and file names that the grammars do not know themselves by. */
const LANGUAGES = new Map(
  Object.entries({
    javascript: 'mjs cjs',
    typescript: 'mts cts',
    json: 'jsonc',
    rust: 'rs',
    c: 'h',
    cpp: 'cc cxx hpp',
    perl: 'pl pm',
    ruby: 'gemfile rakefile',
    hcl: 'tf',
    markup: 'htm vue svelte',
    bash: 'zsh',
  }).flatMap(([language, endings]) => endings.split(' ').map((ending) => [ending, language])),
);

for (const grammar of [docker, hcl, toml, tsx]) refractor.register(grammar);

const coloured = new WeakMap<string[], Token[][]>();

function flatten(nodes: RootContent[], type?: string): Token[] {
  return nodes.flatMap((node): Token[] => {
    if (node.type === 'text') return [{ text: node.value, type }];
    return node.type === 'element'
      ? flatten(node.children, [node.properties.className].flat().join(' '))
      : [];
  });
}

function colour(lines: string[], path: string): Token[][] {
  const ending = path.replace(/^.*[./]/s, '').toLowerCase();
  const language = LANGUAGES.get(ending) ?? ending;
  if (!refractor.registered(language)) return [];
  const code = lines.map((line) => (line.length > COLOURED_CHARACTERS ? '' : line)).join('\n');
  const result: Token[][] = [[]];
  for (const { text, type } of flatten(refractor.highlight(code, language).children))
    text.split('\n').forEach((part, index) => {
      if (index > 0) result.push([]);
      if (part) result.at(-1)?.push({ text: part, type });
    });
  return result;
}

/** The tokens of one line. They are used only if they spell the line, so a grammar can never change what is shown. */
export function tokensOf(block: string[], at: number, path: string): Token[] | undefined {
  if (!coloured.has(block)) coloured.set(block, colour(block, path));
  const tokens = coloured.get(block)?.[at];
  return tokens?.map(({ text }) => text).join('') === block[at] ? tokens : undefined;
}
