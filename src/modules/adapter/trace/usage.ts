import type { Usage } from '../api/turn.js';

const FIGURES = ['inputTokens', 'cachedTokens', 'outputTokens', 'costUsd', 'turns'] as const;

export interface MeteredUsage extends Usage {
  /** The cost was worked out from tokens and list prices, and not given by the agent. */
  readonly costEstimated?: true;
}

export const tokensOf = ({ inputTokens = 0, outputTokens = 0 }: Usage): number => inputTokens + outputTokens;

/** Keeps the figures that are numbers, whatever a plugin or a stored checkpoint offers. */
export function cleanUsage(offered: unknown): Usage {
  const figures = Object(offered) as Record<string, unknown>;
  return Object.fromEntries(
    FIGURES.flatMap((name) => (Number.isFinite(figures[name]) ? [[name, figures[name]]] : [])),
  );
}

export function addUsage(base: MeteredUsage, { costEstimated, ...more }: MeteredUsage): MeteredUsage {
  const sums = mapUsage(more, (value, name) => value + (base[name] ?? 0));
  return { ...base, ...sums, ...(costEstimated && { costEstimated }) };
}

export function withoutUsage(whole: Usage, part: Usage): Usage {
  return mapUsage(whole, (value, name) => value - (part[name] ?? 0));
}

/** A total below the earlier one means that the agent began to count anew. */
export function usageSince(earlier: Usage, totals: Usage): Usage {
  return mapUsage(totals, (value, name) =>
    value >= (earlier[name] ?? 0) ? value - (earlier[name] ?? 0) : value,
  );
}

function mapUsage(usage: Usage, map: (value: number, name: keyof Usage) => number): Usage {
  const entries = Object.entries(usage) as [keyof Usage, number][];
  return Object.fromEntries(entries.map(([name, value]) => [name, Number(map(value, name).toFixed(8))]));
}
