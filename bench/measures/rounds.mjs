import { watch } from 'node:fs';
import { progress, run } from '../lib/shell.mjs';

/** One task, begun on a quiet disk. Answers milliseconds. */
export async function timeTask(arena, contender, { sync = true } = {}) {
  if (sync) await run('sync', ['--file-system', arena.folder]);
  const id = arena.nextId();
  const {
    tasks: [task],
  } = await contender.work([id]);
  await arena.forge.check(id, arena.forge.tip);
  const { created, claimed, handedIn } = await contender.controlPlane.timesOf(task);
  const started = arena.startOf(task);
  return { id, task, pickedUp: started - created, started: started - claimed, handedIn: handedIn - claimed };
}

export async function moveBase({ forge }) {
  await forge.planMoves(1);
  forge.move();
}

/** Each round moves the base and gives every contender one task. The order turns by one each time. */
export async function interleave(arena, contenders, rounds, takesPart = () => true) {
  const samples = Object.fromEntries(contenders.map(({ name }) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    await moveBase(arena);
    const turned = contenders.map((_, index) => contenders[(index + round) % contenders.length]);
    const timed = [];
    for (const contender of turned.filter((contender) => takesPart(contender, round))) {
      const sample = await timeTask(arena, contender);
      samples[contender.name].push(sample);
      timed.push(`${contender.name} ${sample.started}/${sample.handedIn}`);
    }
    progress(`  ${round + 1} of ${rounds}: ${timed.join('; ')}`);
  }
  return samples;
}

/** Tasks per minute, from the first claim until all background work has ended. The base moves as each agent starts. */
export async function backToBack(arena, contender, count) {
  await moveBase(arena);
  await arena.forge.planMoves(count);
  await run('sync', ['--file-system', arena.folder]);
  const ids = Array.from({ length: count }, () => arena.nextId());
  const waiting = new Set(ids);
  const watcher = watch(arena.stamps, (_, id) => waiting.delete(id) && arena.forge.move());
  const { tasks, endedAt } = await contender.work(ids).finally(() => watcher.close());
  for (const id of ids) await arena.forge.check(id);
  const times = await Promise.all(tasks.map((task) => contender.controlPlane.timesOf(task)));
  return (count * 60_000) / (endedAt - Math.min(...times.map(({ claimed }) => claimed)));
}
