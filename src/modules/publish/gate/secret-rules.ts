import { findAssignedSecrets } from '../../portability/assignments.js';
import { findPrivateKeys } from '../../portability/private-keys.js';
import type { Secrets } from '../../portability/secrets.js';
import { loadSecretlintRules } from './secretlint-rules.js';

export interface Match {
  readonly index: number;
  readonly secret: string;
  readonly what: string;
  readonly own?: boolean;
}

/** `text` and `path` hold their bytes as Latin-1. */
export type Rule = (text: string, path: string) => Match[];

/** Formats that secretlint lacks, or misses straight after a letter, as in `\n…` or a binary file. */
const FORMATS: readonly (readonly [string, RegExp])[] = [
  ['a GitHub token', /gh[pousr]_[A-Za-z\d]{36}|github_pat_\w{82}/g],
  ['a GitLab token', /glpat-[\w-]{20,200}/g],
  ['an Anthropic key', /sk-ant-[a-z]{3,5}\d\d-[\w-]{32,200}/g],
  ['an OpenAI key', /sk-(?:proj|svcacct|admin)-[\w-]{40,200}/g],
  ['an AWS access key', /\b(?:AKIA|ASIA)[A-Z\d]{16}\b(?<!EXAMPLE)/g],
  ['a Google API key', /\bAIza[\w-]{35}(?![\w-])/g],
  ['a Stripe key', /[sr]k_live_[A-Za-z\d]{20,200}/g],
  ['a platform access token', /iam_pat_[\da-f]{12}_[\w-]{16,200}/g],
  ['a Control Plane key', /\bcp_[\da-f]{8,16}_[\w-]{24,200}/g],
];

const ENV_FILE =
  /(?:^|\/)(?:\.env(?:\.(?!example|sample|template|dist)[\w.-]+)?|[\w.-]+(?<!example|sample|template)\.env)$/i;
const WORD_PASSWORD_FOR_NO_REAL_HOST =
  /:\/\/[^:/]+:[A-Za-z_-]{1,16}@(?:[\w-]+|127\.0\.0\.1|(?:[\w-]+\.)*(?:example(?:\.\w+)?|test|invalid|localhost|local))(?![\w.-])/;

/** All the gate's rules as one. They are stricter than the redactor's, because a false match holds up a task. */
export async function loadSecretRules(secrets: Secrets): Promise<Rule> {
  const secretlint = await loadSecretlintRules();
  return (text, path) => [
    ...ownSecrets(text, secrets),
    ...knownFormats(text),
    ...privateKeys(text),
    ...secretlint(text, path).filter(({ secret }) => !isSample(secret)),
    ...(ENV_FILE.test(path) ? generatedValues(text) : []),
  ];
}

function ownSecrets(text: string, secrets: Secrets): Match[] {
  return secrets.forms().flatMap((form) => {
    const secret = Buffer.from(form).toString('latin1');
    const index = text.indexOf(secret);
    return index < 0 ? [] : [{ index, secret, what: 'a credential of the runner', own: true }];
  });
}

function knownFormats(text: string): Match[] {
  return FORMATS.flatMap(([what, pattern]) =>
    [...text.matchAll(pattern)].map(({ 0: secret, index }) => ({ index, secret, what })),
  ).filter(({ secret }) => !isSample(secret));
}

/** Secretlint passes over a key that is encrypted, split into string literals, or cut short. */
function privateKeys(text: string): Match[] {
  return findPrivateKeys(text)
    .map(({ start, end }) => ({ index: start, secret: text.slice(start, end), what: 'a private key' }))
    .filter(({ secret }) => /[A-Za-z\d+/]{60}/.test(secret));
}

/** In an env file, whatever has a secret's name and looks generated. */
function generatedValues(text: string): Match[] {
  return findAssignedSecrets(text)
    .map(({ start, end }) => ({
      index: start,
      secret: text.slice(start, end),
      what: 'a secret in an env file',
    }))
    .filter(({ secret }) => /[A-Za-z\d+/]{12}/.test(secret) && /\d/.test(secret) && !isSample(secret));
}

/** What documentation and local set-ups are full of: `ghp_xxxx…`, or `postgres://app:app@localhost`. */
function isSample(secret: string): boolean {
  return (
    (/x{16}|X{16}/.test(secret) && !secret.includes('-----')) || WORD_PASSWORD_FOR_NO_REAL_HOST.test(secret)
  );
}
