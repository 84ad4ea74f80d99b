import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { scratch } from '../../support/scratch.js';

const BUILT = new URL('../../../dist/modules/process/sandbox/private-folders.js', import.meta.url).href;
const OWNERS = 300;

it('gives runners that ready the same folders at once the same links and temporary folder', async () => {
  const [root, tmp] = [scratch(), scratch()];
  const program = `
    import { placeLink, PrivateFolders } from '${BUILT}';
    const [root, tmp] = process.argv.slice(1);
    const folders = new PrivateFolders(root, Infinity);
    console.error('ready');
    await process.stdin.toArray();
    for (let owner = 0; owner < ${OWNERS}; owner++) {
      const own = folders.of(String(owner));
      console.log(own.shortTmp(tmp));
      placeLink(own.folder('home'), '.cache/tool', '/target');
    }`;
  const runners = [1, 2, 3].map(() =>
    execa(process.execPath, ['--input-type=module', '-e', program, root, tmp]),
  );
  await Promise.all(runners.map(({ stderr }) => new Promise((ready) => stderr.once('data', ready))));
  for (const { stdin } of runners) stdin.end();

  expect(new Set((await Promise.all(runners)).map(({ stdout }) => stdout)).size).toBe(1);
  expect(readdirSync(tmp)).toHaveLength(OWNERS);
  expect(readdirSync(join(root, '0/home/.cache'))).toEqual(['tool']);
  expect(readlinkSync(join(root, '0/home/.cache/tool'))).toBe('/target');
});
