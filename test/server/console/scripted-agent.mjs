import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** An agent whose second tool call lasts until the file named by TEST_GATE exists. */
async function run({ task, prompt, directory, trace, signal }) {
  if (task.title.includes('unclear')) return { blocked: 'Which language should the greeting be in?' };
  if (task.title.includes('needless')) return { summary: 'It is so already.' };
  trace.message('I will look at the greeting first.');
  trace.toolCall('1', 'Read', { file_path: 'greeting.txt' });
  trace.toolResult('1', 'Hello');
  trace.toolCall('2', 'Bash', { command: 'make test' });
  while (!existsSync(process.env.TEST_GATE)) await setTimeout(50, null, { signal });
  trace.toolResult('2', '3 tests passed');

  const greeting = prompt.includes('Say good morning instead') ? 'Good morning' : 'Hi';
  await writeFile(join(directory, 'greeting.txt'), `${greeting}\n`);
  trace.usage({ inputTokens: 1200, outputTokens: 300, costUsd: 0.25 });
  return { summary: `The greeting is now **${greeting}**.` };
}

export default { apiVersion: 1, adapters: [{ name: 'scripted', run }] };
