import { findPrivateKeys } from '../../portability/private-keys.js';
import type { Secrets } from '../../portability/secrets.js';
import type { Span } from '../../portability/spans.js';
import { findPrefixedTokens, findUrlCredentials } from '../../portability/token-patterns.js';
import { secretFormats } from './format-rules.js';
import { encodedKeys } from './key-rules.js';
import { isIssued, isSample } from './samples.js';
import { loadSecretlintRules } from './secretlint-rules.js';
import { secretSettings } from './setting-rules.js';

export interface Match {
  readonly index: number;
  readonly secret: string;
  readonly what: string;
  readonly own?: boolean;
}

/** `text` and `path` hold their bytes as Latin-1. */
export type Rule = (text: string, path: string) => Match[];

/** Formats that secretlint lacks, or misses straight after a letter, as in `\n…` or a binary file. Azure's emulator has a public key. */
const FORMATS: readonly (readonly [string, RegExp])[] = [
  ['a GitHub token', /gh[pousr]_[A-Za-z\d]{36}|ghs_\d{1,20}_eyJ[\w.-]{30,4000}|github_pat_\w{82}/g],
  ['a GitLab token', /glpat-[\w-]{20,200}/g],
  ['an Anthropic key', /sk-ant-[a-z]{3,5}\d\d-[\w-]{32,200}/g],
  ['an OpenAI key', /sk-(?:proj|svcacct|admin)-[\w-]{40,200}/g],
  ['an AWS access key', /\b(?:AKIA|ASIA)[A-Z\d]{16}\b(?<!EXAMPLE)/g],
  ['a Google API key', /\bAIza[\w-]{35}(?![\w-])/g],
  ['a Stripe key', /[sr]k_live_[A-Za-z\d]{20,200}/g],
  ['an Azure storage key', /(?<=AccountKey=)(?!Eby8vdM02xNO)[A-Za-z\d+/]{86}==/g],
  [
    'a webhook address',
    /(?:discord(?:app)?\.com\/api\/webhooks\/\d{10,24}\/[\w-]{60,80}|\.webhook\.office\.com\/webhookb2\/[\w@/-]{100,300})/g,
  ],
  ['an Azure access signature', /(?<=[?&;]sig=)[A-Za-z\d%]{43,90}(?<=%3[Dd])/g],
  ['a Salesforce login', /(?<=force:\/\/[\w.]{1,100}:\w{0,100}:)[\w.=]{40,200}(?=@)/g],
  ['an age key', /AGE-SECRET-KEY-1[A-Z\d]{58}/g],
  ['a platform access token', /iam_pat_[\da-f]{12}_[\w-]{16,200}/g],
  ['a Control Plane key', /\bcp_[\da-f]{8,16}_[\w-]{24,200}/g],
];

const SHORTEST_TOKEN = 30;
const LONGEST_TOKEN = 400;

/** All the gate's rules as one. They are stricter than the redactor's, because a false match holds up a task. */
export async function loadSecretRules(secrets: Secrets): Promise<Rule> {
  const secretlint = await loadSecretlintRules();
  return (text, path) => [
    ...ownSecrets(text, secrets),
    ...knownFormats(text),
    ...privateKeys(text),
    ...secretlint(text, path).filter(({ secret }) => !isSample(secret)),
    ...issuedTokens(text),
    ...encodedKeys(text),
    ...secretFormats(text, path),
    ...secretSettings(text, path),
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
  return matchesOf(text, findPrivateKeys(text), 'a private key').filter(({ secret }) =>
    /[A-Za-z\d+/]{60}/.test(secret),
  );
}

/** Tokens of any length and issuer, and passwords in URLs of any scheme, that are plainly random. */
function issuedTokens(text: string): Match[] {
  const standsAlone = ({ start, end }: Span): boolean =>
    end - start >= SHORTEST_TOKEN && end - start <= LONGEST_TOKEN && !/[\w-]/.test(text.charAt(start - 1));
  return [
    ...matchesOf(text, findPrefixedTokens(text).filter(standsAlone), 'an access token').filter(({ secret }) =>
      isIssued(/[A-Za-z\d]{20,}/.exec(secret)?.[0] ?? ''),
    ),
    ...matchesOf(text, findUrlCredentials(text), 'a password in a URL').filter(
      ({ secret }) => /^[\w%+=.~-]{16,}$/.test(secret) && isIssued(secret),
    ),
  ];
}

function matchesOf(text: string, spans: readonly Span[], what: string): Match[] {
  return spans.map(({ start, end }) => ({ index: start, secret: text.slice(start, end), what }));
}
