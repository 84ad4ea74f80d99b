import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { serveForge } from '../pitfalls/support/http-forge.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool } from '../workspace/pool.js';

it.each(['', 'file://'])(
  'leaves empty a submodule that a remote repository puts at %s/a/local/path',
  async (scheme) => {
    const folder = scratch();
    const local = createForge(folder, 'local');
    const gitmodules = `[submodule "lib"]\n\tpath = lib\n\turl = ${scheme}${local.path}\n`;
    createForge(folder).commit({ '.gitmodules': gitmodules }, { lib: local.first });
    const http = await serveForge(join(folder, 'forge'));
    onTestFinished(http.close);

    const { attempt } = await openPool(folder, http.url('service'));
    expect(await attempt('T-1', 'ls -A lib')).toMatchObject({
      output: '',
      workspace: { notes: [expect.stringMatching(/lib is empty.*\(address_refused\)/)] },
    });
  },
);
