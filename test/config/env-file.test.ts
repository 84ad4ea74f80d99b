import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readEnvFile } from '../../src/modules/config/env-file.js';
import { scratch } from '../support/scratch.js';

function read(text: string) {
  const file = join(scratch(), 'cpa.env');
  writeFileSync(file, `# Settings\n${text}\n`);
  return readEnvFile(file).X;
}

it.each([
  [`X='"./a.sh" --flag "x"'`, '"./a.sh" --flag "x"'],
  [`X='printf "a #b"' # prints`, 'printf "a #b"'],
  ['X=`echo "a" \'b\'`', `echo "a" 'b'`],
  ['X="./a.sh" --flag', '"./a.sh" --flag'],
  ['X=printf "a" # not "b"', 'printf "a"'],
  ["X=it's fine # isn't it", "it's fine"],
  ['X="one\nY=two #2\nthree"', 'one\nY=two #2\nthree'],
  ['X= # none', ''],
  ['X=', ''],
])('reads %j', (line, value) => {
  expect(read(line)).toBe(value);
});

it.each([
  ['X="./a.sh" --flag "x"', 'outer ones would be lost'],
  ["export X='a' 'b'", 'outer ones would be lost'],
  ['X="say \\"hi\\""', 'outer ones would be lost'],
  ['X=printf "a #b"', '# between quotes'],
  ["X=git commit -m 'mend #12'", '# between quotes'],
  ['X="./a.sh" --tag=#1', 'would begin a comment'],
  ['X=#ff0000', 'would begin a comment'],
  ['X="half', 'is not closed'],
  ['X=“claude”', 'typographic quotes'],
])('refuses %j, which would be changed', (line, cause) => {
  expect(() => read(line)).toThrow(new RegExp(`line 2: .*${cause}`));
});
