const WITHIN_A_TENTH = 1 / 1.1;

/** By size of repository: how much is measured, and how many times faster than each baseline the daemon is meant to be. */
const SIZE_CLASSES = [
  {
    upTo: 2000,
    plan: { warmUp: 5, rounds: 15, cold: 3, batch: 20 },
    targets: { started: 1, handedIn: 1, reuse: 1, perMinute: 1, reusePerMinute: 1 },
  },
  {
    upTo: 25_000,
    plan: { warmUp: 3, rounds: 11, cold: 3, batch: 10 },
    targets: { started: 5, handedIn: 5, reuse: 1.5, perMinute: 4, reusePerMinute: 1, cold: WITHIN_A_TENTH },
  },
  {
    upTo: Infinity,
    plan: { warmUp: 3, rounds: 5, cold: 2, batch: 4 },
    targets: { started: 50, handedIn: 15, reuse: 3, perMinute: 8, reusePerMinute: 2, cold: WITHIN_A_TENTH },
  },
];

export const sizeClass = (files) => SIZE_CLASSES.find(({ upTo }) => files <= upTo);
