import { ControlPlane } from '../lib/control-plane.mjs';
import { MAIN } from '../lib/daemon.mjs';
import { median, spread, times, verdict } from '../lib/figures.mjs';
import { run } from '../lib/shell.mjs';

const ROUNDS = 15;
const COMMANDS = { node: ['-e', '0'], '--help': [MAIN, '--help'], 'task list': [MAIN, 'task', 'list'] };

export async function measureStartUp(folder) {
  const controlPlane = await ControlPlane.serve(folder);
  for (let index = 0; index < 50; index++) await controlPlane.addTask(`B-${index}`);
  const samples = Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, args] of Object.entries(COMMANDS)) {
      const began = performance.now();
      await run(process.execPath, args, { env: controlPlane.daemon.env });
      samples[name].push(performance.now() - began);
    }
  }
  await controlPlane.stop();
  const { node, ...ours } = samples;
  return Object.entries(ours).map(([name, taken]) => {
    const ratio = median(taken) / median(node);
    return [
      `\`cpa ${name}\``,
      `${spread(taken)} ms; ${spread(node)} ms for \`node -e 0\`: ${times(ratio)}`,
      'under 5x',
      verdict(ratio < 5),
    ];
  });
}
