import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import type { Match, Rule } from './secret-rules.js';

/**
 * One would obey an agent's `secretlint-disable` comments. The other opens the scanned path on this host,
 * and the keys in its JSON files are found by the rule for private keys.
 */
const LEFT_OUT = ['@secretlint/secretlint-rule-filter-comments', '@secretlint/secretlint-rule-gcp'];

/**
 * Secretlint's recommended rules, called directly. Its engine records a profile of every call and never
 * drops it, so that in a daemon each scan would be slower than the last.
 */
export async function loadSecretlintRules(): Promise<Rule> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  let matches: Match[] = [];
  const context = {
    sharedOptions: {},
    createTranslator: () => (messageId: string, data: object) => ({ messageId, data }),
    report: ({
      message,
      range,
    }: {
      message: { messageId: string; data: Record<string, string> };
      range: number[];
    }) => {
      const [secret = ''] = [message.data.KEY, ...Object.values(message.data)].filter(Boolean);
      matches.push({ index: range[0] ?? 0, secret, what: `a secret (rule ${message.messageId})` });
    },
  } as unknown as SecretLintRuleContext;
  const handlers = rules
    .filter(({ meta }) => !LEFT_OUT.includes(meta.id))
    .map((rule) => rule.create(context, {}));

  return (content, filePath) => {
    const found: Match[] = (matches = []);
    const source = { content, filePath, contentType: 'text' } as SecretLintSourceCode;
    for (const handler of handlers) {
      // A rule that answered later could report into another scan.
      if (handler.file?.(source)) throw new Error('A secretlint rule has become asynchronous.');
    }
    return found;
  };
}
