import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { AdapterFixture } from '../../src/modules/adapter/conformance/adapter-fixture.js';
import { type TraceEvent, TurnRecord } from '../../src/modules/adapter/trace/turn-record.js';
import { Redactor } from '../../src/modules/portability/redactor.js';
import { Secrets } from '../../src/modules/portability/secrets.js';
import { writeFiles } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';

export const SECRET = 'correct-horse-battery-staple';

export function newRecord(keepToolResults = true) {
  const secrets = new Secrets();
  secrets.add(SECRET);
  const events: TraceEvent[] = [];
  return {
    record: new TurnRecord(new Redactor(secrets, ['/srv/example']), keepToolResults, (event) =>
      events.push(event),
    ),
    events,
  };
}

/** A plugin file with the one adapter `mine`. `members` is the source of the adapter's other members. */
export function pluginWith(members: string, preamble = '') {
  const folder = scratch();
  writeFiles(folder, {
    'plugin.mjs': `${preamble}\nexport default { apiVersion: 1, adapters: [{ name: 'mine', ${members} }] };`,
  });
  return join(folder, 'plugin.mjs');
}

export async function openFixture(adapter: string, plugin?: string) {
  const fixture = await AdapterFixture.open(adapter, plugin, {});
  onTestFinished(() => fixture.close());
  return fixture;
}
