import { expect, test } from 'vitest';
import { Campaign } from '../crash/campaign.js';
import { ownSite } from '../pitfalls/support/site.js';

const { CRASH_KILLS = '10', CRASH_SEED = '1', CRASH_LOG } = process.env;
const kills = Number(CRASH_KILLS);

test(
  `every task is handed in once and whole, through ${kills} kills (seed ${CRASH_SEED})`,
  { timeout: 600_000 + kills * 30_000 },
  async () => {
    const campaign = new Campaign(ownSite(), CRASH_SEED, CRASH_LOG);
    const faults = await campaign.run(kills);
    process.stdout.write(`${JSON.stringify(campaign.figures, null, 2)}\n`);
    expect(faults).toEqual([]);
    expect(campaign.figures.kills).toBe(kills);
    expect(campaign.figures.failedRuns.restart_recovery).toBeGreaterThan(0);
  },
);
