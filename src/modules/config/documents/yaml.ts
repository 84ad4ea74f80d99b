import { isMap, isSeq, parseDocument } from 'yaml';
import { messageOf } from '../../errors/errors.js';
import { childPath, type FieldProblem } from '../../validation/problems.js';
import { oddSpaceFault } from './odd-spaces.js';

const LARGEST_DOCUMENT = 256 * 1024;

/** Parses one YAML or JSON document. `value` means nothing unless `problems` is empty. */
export function parseYaml(text: string, root: string): { value: unknown; problems: FieldProblem[] } {
  const refuse = (message: string): ReturnType<typeof parseYaml> => ({
    value: null,
    problems: [{ path: root, message }],
  });
  if (Buffer.byteLength(text) > LARGEST_DOCUMENT) return refuse('is larger than 256 KiB');
  try {
    const source = text.replace(/\r\n?/g, '\n');
    // The library's own search for repeated keys is quadratic, and cannot name their path.
    const document = parseDocument(source, {
      uniqueKeys: false,
      stringKeys: true,
      logLevel: 'error',
    });
    const oddSpace = oddSpaceFault(source, document);
    if (oddSpace) return refuse(oddSpace);
    const [error] = [...document.errors, ...document.warnings];
    if (error?.code === 'MULTIPLE_DOCS')
      return refuse('holds several YAML documents. Put each in its own file');
    if (error)
      return refuse(
        foreignLine(source) ?? `is not valid YAML: ${error.message.replace(/:?\n.*/s, '').slice(0, 200)}`,
      );
    return { value: document.toJS(), problems: repeatedKeys(document.contents, root) };
  } catch (error) {
    return refuse(`is not valid YAML: ${messageOf(error).slice(0, 200)}`);
  }
}

/** Names a line of another format, of which the parser says only "Implicit keys need to be on a single line". */
function foreignLine(source: string): string | null {
  if (/^\s*```/.test(source)) return 'begins with a Markdown fence. Remove the lines with ```';
  return /^\s*\/\//.test(source) ? 'begins with a // comment. Begin a comment with #' : null;
}

function repeatedKeys(node: unknown, path: string): FieldProblem[] {
  if (isSeq(node)) return node.items.flatMap((item, index) => repeatedKeys(item, childPath(path, index)));
  if (!isMap(node)) return [];
  const seen = new Set<string>();
  return node.items.flatMap(({ key, value }) => {
    const name = String(key);
    if (seen.has(name)) return { path: childPath(path, name), message: 'is given twice' };
    seen.add(name);
    return repeatedKeys(value, childPath(path, name));
  });
}
