// The files under a folder that the gate would hold if a task added them, and the processor time. Build first.
// Usage: node bench/gate-rules.mjs [folder]
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Secrets } from '../dist/modules/portability/secrets.js';
import { ContentScanner } from '../dist/modules/publish/gate/content-scanner.js';
import { loadSecretRules } from '../dist/modules/publish/gate/secret-rules.js';

const [root = 'node_modules'] = process.argv.slice(2);
const scanner = new ContentScanner(await loadSecretRules(new Secrets()));
const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
const totals = { files: files.length, megabytes: 0, held: 0 };

for (const { parentPath, name } of files) {
  const path = relative(root, join(parentPath, name));
  const content = readFileSync(join(root, path));
  const [hit] = await scanner.scan([content], path);
  totals.megabytes += content.length / 1e6;
  if (!hit) continue;
  totals.held++;
  console.log(`${path}:${hit.line} ${hit.what}`);
}
console.log({ ...totals, processorSeconds: process.cpuUsage().user / 1e6 });
