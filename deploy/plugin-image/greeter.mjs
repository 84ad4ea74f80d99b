import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defineAdapter, definePlugin } from 'control-plane-agent/plugin';

const greeter = defineAdapter({
  name: 'greeter',
  async run({ task, directory }) {
    await writeFile(join(directory, 'GREETING'), `Hello from ${task.publicId}\n`);
    return { summary: 'Wrote a greeting.' };
  },
});

export default definePlugin({ apiVersion: 1, adapters: [greeter] });
