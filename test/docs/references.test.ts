import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const read = (file) => readFileSync(join(ROOT, file), 'utf8');

const filesUnder = (...folders) =>
  folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(ROOT, join(entry.parentPath, entry.name))),
  );

const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];

const PAGES = new Map(
  ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...filesUnder('docs')]
    .filter((page) => page.endsWith('.md'))
    .map((page) => [page, descendants(fromMarkdown(read(page)))]),
);

const nodesOf = (page, ...types) => PAGES.get(page).filter((node) => types.includes(node.type));

/** The anchors that GitHub gives to a page's headings. */
const anchorsOf = (page) =>
  nodesOf(page, 'heading').map((heading) =>
    descendants(heading)
      .map((node) => node.value ?? '')
      .join('')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const resolves = (file, anchor) =>
  existsSync(join(ROOT, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));

test('every relative link in the docs leads to a file, and to a heading if it names one', () => {
  const links = [...PAGES.keys()]
    .flatMap((page) => nodesOf(page, 'link', 'image', 'definition').map(({ url }) => ({ page, url })))
    .filter(({ url }) => !/^\w+:/.test(url));

  const broken = links.filter(({ page, url }) => {
    const [path, anchor] = url.split('#');
    return !resolves(path === '' ? page : join(dirname(page), path), anchor);
  });

  expect(links.length).toBeGreaterThan(0);
  expect(broken).toEqual([]);
});

test('every docs page that a message or a shipped file names exists', () => {
  const mentions = ['Dockerfile', ...filesUnder('src', 'web', 'scripts', 'config', 'deploy')].flatMap(
    (file) =>
      [...read(file).matchAll(/(?<![\w/.-])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, page, anchor]) => ({
        file,
        page,
        anchor,
      })),
  );

  expect(mentions.length).toBeGreaterThan(0);
  expect(mentions.filter(({ page, anchor }) => !resolves(page, anchor))).toEqual([]);
});

test('every source file that the architecture page names exists', () => {
  const sources = filesUnder('src', 'web', 'test', 'scripts');
  const named = read('docs/architecture.md')
    .split('\n')
    .flatMap((line) => {
      const folder = /^- \*\*`(.+?)`\*\*/.exec(line)?.[1] ?? '';
      return [...line.matchAll(/`([^`\s]+\.(?:tsx?|mjs|css))`/g)].map(([, name]) => {
        const path = name.startsWith('/') ? name : folder + name;
        return path.startsWith('/') ? path.slice(1) : `src/modules/${path}`;
      });
    });

  const missing = named.filter((path) => {
    const pattern = new RegExp(`^${path.replaceAll('.', '\\.').replace(/\*+|<\w+>/g, '.+')}$`);
    return !sources.some((source) => pattern.test(source));
  });

  expect(named.length).toBeGreaterThan(0);
  expect(missing).toEqual([]);
});
