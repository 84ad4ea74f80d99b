import { looksGenerated } from './generated.js';
import { isOrdinaryWord } from './secret-names.js';
import { wordsOf } from './setting-names.js';

/** Each must fit a whole construct, since a generated password can start with any sign. */
const REFERENCES: readonly RegExp[] = [
  // Variables and templates.
  /\$\{[\w.:/ [\]'"-]+(?:[?+(|,=][^}]*)?\}|\$\([\w./-]+(?: .*)?\)|\{\{.*\}\}|<%.*%>|\{% .* %\}|#\{[\w.:[\]'" ()]+\}/,
  /^(?:\$(?:env:)?(?:[A-Z_][A-Z\d_]*|[A-Z]?[a-z_]+(?:[A-Z][a-z]+)*|\d)|%(?:[A-Z\d_]+|[a-z_.]+|env\.\w+)%|%env\(.*\)%|%\(\w+\)s|%[sv]|@[\w.]+@|__\w+__)$/,
  /^(?:<[\w .:/'-]+>|\[[A-Za-z _-]*\]|\{[\w.:$ -]*\}|\$__\w+\{.*\}|[[{(|>~-]|[|>][+-]|`[^` ]* [^`]*`)$/,
  // YAML's tags and aliases, and a variable's name.
  /^(?:!!?[A-Za-z]+ .*|[*&][a-z]+(?:[_-]?[A-Za-z][a-z]+)*|[A-Z]{2,}(?:_[A-Z]+\d{0,2})+)$/,
  / [A-Z]{2,}(?:_[A-Z]+)+\b/,
  // Calls and members.
  /^(?:[a-z_]+(?:[A-Z][a-z]+)*(?:\.[A-Za-z_]+)*\((?:["'].*|[\w.]*\)|[a-z_.]+(?:, .*)?)|(?:var|local|data|module|each|self|env|process|secrets|config|settings|random_\w+|aws_\w+)\.[\w.[\]"-]+),?$/,
  // Encrypted values, and addresses in a vault.
  /^(?:ENC[[(]|encrypted:|\{cipher\}|\$ANSIBLE_VAULT|(?:vault|env|file|arn|secretref|ssm|classpath):|ref\+|@Microsoft\.KeyVault|projects\/[\w-]+\/secrets\/|[a-z][a-z\d+-]{1,20}:\/\/)/,
  // Paths, file names and masks.
  /^(?:(?:~|\.{0,2}|\$\w+|\/Users)(?:\/[a-z_.][a-z\d_.-]*)+\/?|[\w./~-]+\.(?:pem|key|crt|json|txt|p12|jks|ya?ml|[cm]?[jt]s|html|gpg))$|^[*.xX#_0-]+$|\.\.\.$|…|\xE2\x80\xA6/,
];

/** A value made of these alone is a tutorial's, or an image's default. */
const STOCK =
  /^(?:my|the|a|some|super|top|very|strong|secure|long|random|new|old|first|second|other|another|default|db|database|app|api|access|auth|client|jwt|session|user|username|name|root|admin|guest|p[a@]ss(?:w[o0]r)?d?|pwd?|s[e3]cr[e3]t|token|key|value|string|here|test|testing|dev|development|local|demo|ci|docker|postgres|postgresql|mysql|mariadb|mongo|redis|rabbitmq|minio|elastic|keycloak|grafana|wordpress|sail|android|foo|bar|baz|abc|x){1,6}(?:1|2|12|123|1234|12345|123456|12345678)?!?$/;

/** Values of switches and types that have a secret's name. */
const SWITCH =
  /^(?:(?:en|dis)abled?|always|never|auto|prompt|on_create|empty|unset|hidden|masked|plain(?:text)?|hashed|bcrypt|argon2\w*|md5|sha-?\d+|scram-sha-256|varchar|nvarchar|bytea|blob|integer|file|env)\b[(\d),;]*(?: not null,?)?$/i;

/** One of these says that the value is still to be filled in, or guards nothing. */
const TELLING =
  /\b(?:your|change ?(?:me|it|this|in)|replace(?:me)?|example|sample|dummy|fake|placeholder|todo|tbd|fixme|redacted|insert|insecure|unsafe|unused|x{3,}|not (?:a |so )?(?:real|secret|set|used|for)|do not|goes here|(?:dev|test|local|development|testing) only|keyboard cat)\b|\bhere$/;

/** `shop_password`, `dev-signing-phrase`: lower-case words that describe the value. */
const DESCRIPTIVE =
  /^(?:(?:[a-z]+[_-]){1,5}(?:password|pass|pwd?|secret|key|token|dev|test|local)|[a-z]+(?:Password|Secret|Key|Token)|(?:dev|test|local|ci)(?:[_-][a-z]+){1,5})$/;

/** Whether a value says where the secret is, and is not the secret. */
export function isReference(value: string): boolean {
  return REFERENCES.some((pattern) => pattern.test(value.slice(0, 400)));
}

/** Whether a value in a secret's place is plainly none: empty, a reference, a stock word or a gap to fill in. */
export function isPlaceholder(value: string): boolean {
  if (value.trim() === '' || isOrdinaryWord(value) || SWITCH.test(value) || isReference(value)) return true;
  const start = value.slice(0, 100);
  if (STOCK.test(start.toLowerCase().replace(/[ _.-]/g, '')) || DESCRIPTIVE.test(start)) return true;
  return /^(?:0?12345\d*|abc123)$/.test(start) || (TELLING.test(wordsOf(start)) && !looksGenerated(start));
}
