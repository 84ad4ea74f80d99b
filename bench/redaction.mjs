// Processor time of redaction and of the gate's rules on hostile input, at two sizes. Linear time shows as a ratio near 4. Build first.
import { Redactor } from '../dist/modules/portability/redactor.js';
import { Secrets } from '../dist/modules/portability/secrets.js';
import { ContentScanner } from '../dist/modules/publish/gate/content-scanner.js';
import { loadSecretRules } from '../dist/modules/publish/gate/secret-rules.js';

const MEGABYTE = 1 << 20;
const UNITS = [
  'The quick brown fox reads src/index.ts again.\n',
  ...[
    'a',
    ' ',
    '\n',
    '/',
    '\\',
    '\0',
    'a->',
    'eyJ',
    'eyJaaaaaaaaa.',
    'sk-',
    'ghp_',
    'AKIA',
    '_KEY=',
    '1',
    'Bearer ',
    '://',
    '://a:',
    'curl ',
    'curl -u a',
  ],
  ...[
    'token',
    'token=',
    'token: ',
    'token="',
    'token=\\"',
    'token="${',
    'token=a(',
    'token=a-',
    '--token ',
    '<token>',
    'machine a login ',
  ],
  ...[
    'password=',
    'password: Winter26\n',
    'pw',
    'key ',
    'key"',
    '<password>',
    'password={',
    'mysql ',
    '@tcp(',
  ],
  ...['kind: Secret\ndata:\n', 'LS0tLS1CRUdJTi', '<RSAKeyValue>', `password=${'{{'.repeat(190)}\n`],
  ...[
    '/home/',
    ' /home/a',
    '~/',
    'file://',
    'C:\\',
    '/data',
    '\u001b[0;',
    '\u001b[m/tmp/a ',
    'held-',
    'held-held-secret',
  ],
  ...[
    '-----BEGIN PRIVATE KEY-----',
    '-----BEGIN PRIVATE KEY-----\n',
    `-----BEGIN PRIVATE KEY-----${'a: b '.repeat(3000)}`,
    `-----BEGIN PRIVATE KEY-----${'A'.repeat(16_000)}!\n`,
  ],
];

const secrets = new Secrets();
secrets.add('held-held-secret');
const redactor = new Redactor(secrets, ['/data', '/srv/runner/pool']);

async function milliseconds(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return Math.round((user + system) / 1000);
}

function inPieces(text) {
  const stream = redactor.stream();
  for (let at = 0; at < text.length; at += 4096) stream.write(text.slice(at, at + 4096));
  stream.end();
}

const scanner = new ContentScanner(await loadSecretRules(secrets));
const rows = [];
for (const unit of UNITS) {
  const [small, large] = [1, 4].map((size) => unit.repeat((size * MEGABYTE) / unit.length));
  const gate = (text) => milliseconds(() => scanner.scan([Buffer.from(text)], 'secrets.yaml'));
  rows.push({
    repeated: unit.slice(0, 32),
    '1 MiB': await milliseconds(() => redactor.text(small)),
    '4 MiB': await milliseconds(() => redactor.text(large)),
    '4 MiB streamed': await milliseconds(() => inPieces(large)),
    'gate, 1 MiB': await gate(small),
    'gate, 4 MiB': await gate(large),
  });
}
console.table(rows);
