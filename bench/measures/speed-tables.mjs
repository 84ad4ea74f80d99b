import { median, number, spread, table, times, verdict } from '../lib/figures.mjs';
import { sizeClass } from './targets.mjs';

const COLD = 'daemon, no spare';
const OTHER = 'daemon, other build';

/** A label, the sample's field, who is compared with whom, and the target's name. */
const RATIOS = [
  ['Claim to agent started, against plain', 'started', 'daemon', 'plain', 'started'],
  ['Claim to handed in, against plain', 'handedIn', 'daemon', 'plain', 'handedIn'],
  ['Claim to handed in, against Sandcastle', 'handedIn', 'daemon', 'Sandcastle', 'handedIn'],
  ['Claim to handed in, against reuse', 'handedIn', 'daemon', 'reuse', 'reuse'],
  ['Claim to handed in, against reuse cleaned early', 'handedIn', 'daemon', 'reuse, cleaned early'],
  ['Tasks per minute, against plain', null, 'daemon', 'plain', 'perMinute'],
  ['Tasks per minute, against reuse', null, 'daemon', 'reuse', 'reusePerMinute'],
  ['First task with no spare, to handed in, against plain', 'handedIn', COLD, 'plain', 'cold'],
  ['Claim to agent started, against the other build', 'started', 'daemon', OTHER],
  ['Claim to handed in, against the other build', 'handedIn', 'daemon', OTHER],
  ['Tasks per minute, against the other build', null, 'daemon', OTHER],
];

function ratioCell({ samples, perMinute, files, neighbours }, [, field, ours, theirs, targetName]) {
  const middle = (name) =>
    samples[name]?.length ? median(samples[name].map((sample) => sample[field])) : NaN;
  const ratio = field ? middle(theirs) / middle(ours) : perMinute[ours] / perMinute[theirs];
  if (Number.isNaN(ratio)) return '';
  const target = neighbours === 0 && sizeClass(files).targets[targetName];
  return target
    ? `${times(ratio)} (${Number(target.toFixed(2))}x: ${verdict(ratio >= target)})`
    : times(ratio);
}

function timesTable({ title, samples, perMinute, plan, steps }) {
  const rows = Object.entries(samples)
    .filter(([, taken]) => taken.length > 0)
    .map(([name, taken]) => [
      name,
      taken.length,
      spread(taken.map(({ started }) => started)),
      spread(taken.map(({ handedIn }) => handedIn)),
      perMinute[name] ? number(perMinute[name], 1) : '',
    ]);
  const heading = [
    'Contender',
    'Tasks',
    'Claim to agent started, ms',
    'Claim to handed in, ms',
    `Tasks per minute, over ${plan.batch}`,
  ];
  const profile = steps.map(([step, time]) => `${step} ${number(time)}`).join(', ');
  return [
    `### ${title}`,
    table(heading, rows),
    ...(profile ? [`The daemon's steps, in ms: ${profile}.`] : []),
  ];
}

export function speedTables(results) {
  const rows = RATIOS.map((ratio) => [ratio[0], ...results.map((result) => ratioCell(result, ratio))]);
  return [
    '### Times faster, with the target in brackets',
    table(
      ['Measure', ...results.map(({ title }) => title)],
      rows.filter(([, ...cells]) => cells.some(Boolean)),
    ),
    ...results.flatMap(timesTable),
  ];
}
