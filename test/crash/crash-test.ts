import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownSite } from '../pitfalls/support/site.js';
import { Campaign } from './campaign.js';
import type { Mode } from './phases.js';
import { surround } from './surroundings.js';

const { CRASH_KILLS = '4', CRASH_SEED = '1', CRASH_MINUTES = 'Infinity', CRASH_LOG } = process.env;
const kills = Number(CRASH_KILLS);
/** With so many kills, no phase is missed by chance. */
const MANY = 250;

/** Each mode has a file of its own, so that the two run side by side. */
export function crashTest(mode: Mode) {
  const name = mode.replace(' ', '-');
  const say = (text: string) => process.stdout.write(`[${mode}] ${text}\n`);
  test(
    `with ${mode}, every task lands once and whole through ${kills} kills (seed ${CRASH_SEED})`,
    { timeout: 600_000 + kills * 30_000 },
    async () => {
      const site = ownSite();
      const logFile = CRASH_LOG ? `${CRASH_LOG}.${name}` : join(site.folder, 'daemons.log');
      const campaign = new Campaign(site, await surround(site, mode), `${CRASH_SEED}/${name}`, logFile);
      const began = Date.now();
      const seconds = () => Math.round((Date.now() - began) / 1000);
      for (let kill = 1; kill <= kills && seconds() < Number(CRASH_MINUTES) * 60; kill++) {
        await campaign.liveAndDie();
        if (campaign.faults.length > 0) break;
        if (kill % 10 === 0) say(`${kill} of ${kills} kills, ${campaign.tasks} tasks, ${seconds()} s`);
      }
      const figures = await campaign.finish();
      say(JSON.stringify({ ...figures, seconds: seconds() }, null, 2));

      expect(campaign.faults).toEqual([]);
      expect(figures.runs.restart_recovery).toBeGreaterThan(0);
      expect(figures.lines).toBeGreaterThanOrEqual(figures.tasks);
      if (figures.kills < MANY) return;
      expect(Object.entries(figures.killsInPhase).filter(([, hits]) => hits === 0)).toEqual([]);
      expect(figures.turnsInSpares).toBeGreaterThan(0);
    },
  );
}
