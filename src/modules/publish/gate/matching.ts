import type { Match } from './secret-rules.js';

/** The first group of each pattern is the secret. */
export function matches(text: string, patterns: readonly RegExp[], what: string): Match[] {
  return patterns.flatMap((pattern) =>
    [...text.matchAll(pattern)].map(({ 1: secret = '', index }) => ({ index, secret, what })),
  );
}

export function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString('latin1');
}
