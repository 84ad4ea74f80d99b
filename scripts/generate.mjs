// Writes the files that are derived from the built code. With --check it writes nothing, and fails if one is stale.
import 'reflect-metadata';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { AgentDescription } from '../dist/modules/config/agent/description.js';
import { schemaOf } from '../dist/modules/validation/classes.js';
import { withComments } from './field-comments.mjs';
import { settingsPage } from './settings-page.mjs';

const schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'Agent description',
  ...withComments(schemaOf(AgentDescription), 'src/modules/config/agent'),
};
const files = {
  'config/agent.schema.json': `${JSON.stringify(schema, null, 2)}\n`,
  'docs/reference/settings.md': await settingsPage(),
};

for (const [name, content] of Object.entries(files)) {
  const file = new URL(`../${name}`, import.meta.url);
  if (existsSync(file) && readFileSync(file, 'utf8') === content) continue;
  if (process.argv.includes('--check')) {
    console.error(`${name} is stale. Run: npm run generate`);
    process.exitCode = 1;
  } else writeFileSync(file, content);
}
