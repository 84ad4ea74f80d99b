import type { JsonObject } from '../../protocol/common.js';

/** How a run ends. `RunEnd` adds the usage to its output; a cancel has none, and keeps the `usage` checkpoint. */
export type RunResult =
  /** The work is handed in, which completes the task and releases the claim, unless `leaveOpen` is set. */
  | { readonly outcome: 'succeeded'; readonly output: JsonObject; readonly leaveOpen?: true }
  /** The work is finished but is not on the forge. The run succeeds, and the task stays open. */
  | { readonly outcome: 'push_owed' | 'blocked'; readonly output: JsonObject }
  | { readonly outcome: 'failed' | 'blocked'; readonly failureReason: string; readonly output: JsonObject }
  | { readonly outcome: 'cancelled'; readonly reason: string };

export type Outcome = RunResult['outcome'];

const REFUSED_KEY =
  /token|secret|passw(or)?d|credential|authorization|bearer|(api|private)[_-]?key|transcript|reasoning/i;

/**
 * An output as Taimen takes it from a child run: it refuses a fractional number, and a key that may name a
 * credential or a model's own words. So `inputTokens` becomes `input`, and a cost becomes text.
 */
export function plainOutput(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? value : String(value);
  if (Array.isArray(value)) return value.map(plainOutput);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, inner]) => [key.replace(/(?<=.)Tokens$/, ''), plainOutput(inner)] as const)
      .filter(([key]) => !REFUSED_KEY.test(key)),
  );
}

/** What later runs read of this one. With no `summary` or `artifactRefs`, Taimen makes up its own and may refuse those. */
export function essentialOutput({ code, blocked, pushOwed, commit }: JsonObject): JsonObject {
  return { summary: code ?? 'succeeded', artifactRefs: [], code, blocked, pushOwed, commit };
}
