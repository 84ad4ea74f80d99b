import { wordsOf } from '../../portability/setting-names.js';
import type { Setting } from '../../portability/setting-values.js';

const REACH = 600;
const LOOPBACK =
  /(?:^|[\s"'=/@(>:])(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1\]?|host\.docker\.internal|\(localdb\)|h2:mem)(?![\w.-])/i;
const NEIGHBOUR =
  /([\w.-]{0,60}?)(?:(host(?:name)?|server|url|uri|addr(?:ess)?|machine|data source|endpoint)|user(?:_?name)?|login|db|database)["']?(?:[ \t]{0,20}(?:=>|[:=>,])[ \t]{0,20}| )([^\s;<][^\n;<]{0,119})/gi;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

/** Whether the settings beside a password show a local set-up: its host is this machine, or it repeats the user's name. */
export function isForLocalUse(text: string, { name, value, index }: Setting): boolean {
  const owner = wordsOf(name).replace(/ ?(?:root )?(?:pass\w*|pwd?)$/, '');
  const hosts: string[] = [];
  for (const part of blockAround(text, index).split(/[\n;]|, (?=["']?\w+["']? ?[:=])/)) {
    if (/^\s*(?:#|\/\/)/.test(part)) continue;
    for (const [, prefix = '', host, neighbour = ''] of part.trim().matchAll(NEIGHBOUR)) {
      if (!host && /^["']?([\w-]+)/.exec(neighbour)?.[1] === value) return true;
      if (host && wordsOf(prefix) === owner) hosts.push(neighbour);
    }
  }
  return hosts.length > 0 && hosts.every(isLoopback);
}

/** Whether a user's name or a host is written out beside a password. */
export function hasAccountBeside(text: string, { index }: Setting): boolean {
  return /\b(?:user(?:name)?|login|host(?:name)?)\\?["']?(?: ?(?:=>|[:=]) ?| )\\?["'][\w.@-]{2,80}\\?["']/i.test(
    blockAround(text, index),
  );
}

/** The lines around `index` that belong to the same section, mapping or entry. */
function blockAround(text: string, index: number): string {
  const before = text.slice(Math.max(0, index - REACH), index).split('\n');
  const after = text.slice(index, index + REACH).split('\n');
  const own = `${before.pop()}${after.shift()}`;
  if (/;[\w ]+=|\bmachine /.test(own)) return own;
  const depth = own.search(/\S/);
  const opens = (line: string): boolean => /^\s*(?:\[|---|machine |- \w+: )/.test(line);
  const ends = (line: string): boolean => line.search(/\S/) < depth || opens(line);
  const start = before.findLastIndex(ends);
  const end = after.findIndex(ends);
  const first = opens(before[start] ?? '') ? start : start + 1;
  return [...before.slice(first), own, ...after.slice(0, end < 0 ? undefined : end)].join('\n');
}
