import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Long enough for the leases of the stopped daemon to have run out, and short of the time that a merge may wait. */
const AGE_MS = 6 * 60_000;

/** What `write-fixtures.mjs` saved, as if the release had written it in `site` six minutes ago. */
export function readFixture(release: string, engine: string, site: string) {
  const raw = (name: string) =>
    readFileSync(new URL(`../../fixtures/release-${release}/${engine}/${name}`, import.meta.url), 'utf8');
  const shift = Date.now() - AGE_MS - Date.parse(raw('written-at').trim());
  const read = (name: string) =>
    raw(name)
      .replace(/\d{4}-\d\d-\d\dT[\d:.]{12}Z/g, (time) => new Date(Date.parse(time) + shift).toISOString())
      .replace(/(?<=At\\*":)\d{13}\b/g, (time) => String(Number(time) + shift))
      .replaceAll('{{site}}', site);
  const lines = (name: string) =>
    read(name)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  function restoreFiles() {
    rmSync(join(site, 'forge'), { recursive: true, force: true });
    for (const { path, mode, link, text, base64 } of lines('files.jsonl')) {
      const target = join(site, path);
      if (link) {
        symlinkSync(link, target);
        continue;
      }
      if (text === undefined && base64 === undefined) mkdirSync(target, { recursive: true });
      else writeFileSync(target, text ?? Buffer.from(base64, 'base64'));
      chmodSync(target, mode);
    }
  }

  return { restoreFiles, sql: read('database.sql'), answers: lines('answers.jsonl') as [string, any][] };
}
