import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const LOOK_MS = 20;
const QUIET_MS = 400;

/** `VmRSS` is the resident memory now, and `VmHWM` its peak. */
export function megabytes(pid, field) {
  const [, kibibytes] = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (kibibytes * 1024) / 1e6;
}

/** A process and its descendants, each with its state and its clock ticks of CPU. */
function family(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    return [{ pid, state: fields[0], ticks }, ...children.flatMap(family)];
  } catch {
    return [{ pid, state: 'R', ticks: 0 }];
  }
}

/** Waits until a daemon has ended its background work, and answers when it was last seen working. */
export async function idleSince(pid) {
  let since = Date.now();
  let ticksThen = -Infinity;
  while (Date.now() - since < QUIET_MS) {
    const members = family(pid);
    const ticks = members.reduce((sum, member) => sum + member.ticks, 0);
    if (Math.abs(ticks - ticksThen) > 1 || members.slice(1).some(({ state }) => state !== 'S'))
      [since, ticksThen] = [Date.now(), ticks];
    await sleep(LOOK_MS);
  }
  return since;
}
