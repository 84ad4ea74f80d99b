import type { Usage } from '../api/turn.js';

const FIGURES = ['inputTokens', 'outputTokens', 'costUsd', 'turns'] as const;

/** Keeps the figures that are numbers, whatever a plugin or a stored checkpoint offers. */
export function cleanUsage(offered: unknown): Usage {
  const figures = Object(offered) as Record<string, unknown>;
  return Object.fromEntries(
    FIGURES.flatMap((name) => (Number.isFinite(figures[name]) ? [[name, figures[name]]] : [])),
  );
}

export function addUsage(base: Usage, more: Usage): Usage {
  return { ...base, ...mapUsage(more, (value, name) => value + (base[name] ?? 0)) };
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
