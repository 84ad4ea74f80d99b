import type { ReactNode } from 'react';
import type { JsonObject } from '../api/types';
import { bytes, count, duration, words } from '../parts/format';
import { asObject } from '../parts/loose';
import { Ago } from '../parts/time';

type Fact = [name: string, value: ReactNode];

function valueOf(name: string, value: unknown): ReactNode {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'number') {
    if (/bytes$/i.test(name)) return bytes(value);
    if (name.endsWith('AgeSeconds')) return `${duration(value * 1000)} ago`;
    return count(value);
  }
  const text = String(value);
  if (name.endsWith('Until')) return new Date(text).toLocaleTimeString();
  return name.endsWith('At') ? <Ago time={text} /> : text;
}

/** Details are free JSON, so they are shown by the shape of each value and the ending of its name. */
export function detailFacts(details: JsonObject): Fact[] {
  return Object.entries(details).flatMap(([name, value]) =>
    [value].flat().flatMap((item): Fact[] => {
      if (typeof item === 'object') return detailFacts(asObject(item));
      const label = name === 'bytes' ? 'Used' : words(name.replace(/(?<=.)(Bytes|At|AgeSeconds)$/, ''));
      return [[label, valueOf(name, item)]];
    }),
  );
}
