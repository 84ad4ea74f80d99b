import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../src/modules/process/find-program.js';

/** A PATH with only these programs, so that no agent CLI of this machine's is found. */
export function folderOfPrograms(folder: string, programs: string[]) {
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  for (const name of programs) symlinkSync(findProgram(name, process.env.PATH)!, join(bin, name));
  return bin;
}
