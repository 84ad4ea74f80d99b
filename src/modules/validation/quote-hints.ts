import { childPath, type FieldProblem, isData } from './problems.js';

const LITERAL = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false)$/;

/** Adds the fix to each problem that quotes alone cause, as in `version: "1"` or `name: 2024`. */
export function withQuoteHints(
  problems: FieldProblem[],
  document: unknown,
  root: string,
  check: (document: unknown) => FieldProblem[],
): FieldProblem[] {
  if (problems.length === 0) return problems;
  const faulty = new Set(problems.map(({ path }) => path));
  const hints = new Map<string, string>();
  const requote = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => requote(item, childPath(path, index)));
    if (isData(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, child]) => [key, requote(child, childPath(path, key))]),
      );
    if (!faulty.has(path)) return value;
    if (typeof value === 'number' || typeof value === 'boolean') {
      hints.set(path, 'Put the value in quotes');
      return String(value);
    }
    if (typeof value !== 'string' || !LITERAL.test(value)) return value;
    hints.set(path, `Write ${value} without quotes`);
    return JSON.parse(value);
  };
  for (const { path } of check(requote(document, root))) hints.delete(path);
  return problems.map(({ path, message }) => ({
    path,
    message: hints.has(path) ? `${message}. ${hints.get(path)}` : message,
  }));
}
