export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (above - below) * (position % 1);
}

export const median = (values) => quantile(values, 0.5);

export const number = (value, digits = 0) =>
  value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });

/** The median, and in brackets the first and third quartile. */
export const spread = (values) =>
  `${number(median(values))} (${number(quantile(values, 0.25))}–${number(quantile(values, 0.75))})`;

export const times = (ratio) => `${number(ratio, ratio < 2 ? 2 : 1)}x`;

export const verdict = (isMet) => (isMet ? 'met' : '**missed**');

/** A row that says how many times faster `ours` is than `theirs`, both in milliseconds. */
export function ratioRow(label, ours, theirs, target) {
  const ratio = median(theirs) / median(ours);
  const result = `${spread(ours)} ms against ${spread(theirs)}: ${times(ratio)}`;
  return [label, result, target ? `${target}x` : '', target ? verdict(ratio >= target) : ''];
}

export function table(heading, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  return [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}
