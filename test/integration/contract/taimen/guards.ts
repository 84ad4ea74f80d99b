// What Taimen refuses for its content, or for want of a permission.
import { refuseIf } from './records.js';

const KEY_WORDS = ['password', 'passwd', 'secret', 'token'];
const CREDENTIAL_SHAPES = [
  '-----BEGIN [A-Z ]*PRIVATE KEY-----',
  '\\b(sk|rk)-[\\w-]{16}',
  '\\bgh(p|o|u|s|r)_[^\\W_]{20}',
  '\\bxox(b|a|p|r|s)-([^\\W_]|-){10}',
  '\\bAKIA[\\dA-Z]{16}\\b',
  '\\bAIza[\\w-]{30}',
  '\\beyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]{8}',
].map((source) => new RegExp(source));
const CREDENTIAL_LEADS = [
  '\\bbearer\\s+[\\w.~+/=-]{20}',
  `(${KEY_WORDS.join('|')}|(api|access|private)[-_]?key)\\s*[:=]\\s*['"]?[\\w+/=.-]{16}`,
].map((source) => new RegExp(source, 'i'));

export const looksLikeCredential = (text: string) =>
  [...CREDENTIAL_SHAPES, ...CREDENTIAL_LEADS].some((pattern) => pattern.test(text));

function* entriesIn(value: unknown, key = ''): Generator<[string, unknown]> {
  yield [key, value];
  if (value && typeof value === 'object')
    for (const [name, inner] of Object.entries(value)) yield* entriesIn(inner, name);
}

/** For a task's custom fields, and for a child run's output. */
export function assertNoSecretName(document: unknown) {
  const words = [...KEY_WORDS, 'apikey', 'privatekey', 'credential', 'authorization'];
  for (const [key] of entriesIn(document)) {
    const plain = key.toLowerCase().replace(/[-_]/g, '');
    refuseIf(
      plain !== 'secretref' && words.some((word) => plain.includes(word)),
      422,
      'secret_material_rejected',
    );
  }
}

/** A child run's output becomes its parent's record, which is hashed and read widely. */
export function assertChildResult(output: unknown) {
  assertNoSecretName(output);
  for (const [key, value] of entriesIn(output)) {
    refuseIf(typeof value === 'number' && !Number.isInteger(value), 422, 'invalid_child_result');
    const isLocal = typeof value === 'string' && /(^|\s)\/(home|Users|tmp|var|opt|private)\//.test(value);
    refuseIf(
      isLocal || /bearer|transcript|reasoning|chat.?history|raw.?prompt|chain.?of.?thought/i.test(key),
      422,
      'invalid_child_result',
    );
  }
}

/** The first that fits a route says what it needs. The rest need only a credential. */
const NEEDS: [route: RegExp, permission: string][] = [
  [/^POST \/sessions/, 'sessions.open'],
  [/^POST \/skill-invocations.*:(claim|heartbeat|complete|fail)$/, 'skills.execute'],
  [/:invoke$/, 'skills.invoke'],
  [/^GET \/task-types/, 'task_types.read'],
  [/^GET \/artifacts(\/\{artifact\})?$/, 'artifacts.read'],
  [/^(POST \/artifacts|PUT \/artifact-contents)$/, 'artifacts.write'],
  [/^(POST|PATCH) \/tasks(\/\{task\}(\/comments)?)?$/, 'tasks.write'],
  [/^POST \/(tasks|claims|runs)\//, 'tasks.claim'],
  [/^GET \/(tasks|work|runs)/, 'tasks.read'],
  [/^GET \/agents(\/\{agent\})?$/, 'agents.read'],
  [/^POST \/agents/, 'agents.manage'],
];

export function assertAllowed(route: string, permissions: string[]) {
  const needed = NEEDS.find(([pattern]) => pattern.test(route))?.[1];
  refuseIf(needed && !permissions.includes(needed), 403, 'permission_denied');
}
