import { setTimeout as sleep } from 'node:timers/promises';
import { warmDaemon } from '../contenders/daemon.mjs';
import { Arena } from '../lib/arena.mjs';
import { median, spread, times, verdict } from '../lib/figures.mjs';
import { timeTask } from './rounds.mjs';

const POLL_MS = 5000;

/** Where in the polling period each task is created. Even steps give the median that random moments tend to. */
const PHASES = [0.1, 0.3, 0.5, 0.7, 0.9];

export async function measurePickUp(folder, source) {
  const arena = await Arena.create(folder, source);
  const events = await warmDaemon(arena);
  const polling = await warmDaemon(arena, { name: 'polling', env: { CONTROL_PLANE_AGENT_EVENTS: 'off' } });
  await Promise.all([events.work([arena.nextId(), arena.nextId()]), polling.work([arena.nextId()])]);

  const [woken, polled] = [[], []];
  for (const phase of PHASES) {
    const periodBegan = Date.parse(polling.daemon.lines.findLast(({ msg }) => msg === 'Run succeeded').time);
    await sleep(Math.max(0, periodBegan + phase * POLL_MS - Date.now()));
    polled.push((await timeTask(arena, polling, { sync: false })).pickedUp);
  }
  while (woken.length < PHASES.length) woken.push((await timeTask(arena, events)).pickedUp);
  await Promise.all([events.stop(), polling.stop()]);
  const ratio = median(polled) / median(woken);
  return [
    [
      'Task created to agent started',
      `${spread(woken)} ms; ${spread(polled)} ms with 5 s polling: ${times(ratio)}`,
      '10x',
      verdict(ratio >= 10),
    ],
  ];
}
