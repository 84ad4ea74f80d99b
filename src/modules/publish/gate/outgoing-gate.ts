import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Git } from '../../git/git.js';
import { fromRaw } from '../../git/raw-paths.js';
import { Secrets } from '../../portability/secrets.js';
import { SECRET_MARK } from '../../portability/spans.js';
import { ContentScanner } from './content-scanner.js';
import { Exemptions } from './exemptions.js';
import { type Finding, type Outgoing, type Suspect } from './findings.js';
import { History } from './history.js';
import { Inspection } from './inspection.js';
import { loadSecretRules, type Rule } from './secret-rules.js';

/** Common forges refuse a file of about this size. */
export const SIZE_LIMIT = 100_000_000;

/** Checks every commit that a push would send. A clean push costs two git commands. */
@Injectable()
export class OutgoingGate implements OnModuleInit {
  private rules: Promise<Rule> | null = null;

  constructor(
    private readonly git: Git,
    private readonly secrets: Secrets,
  ) {}

  /** The rules load while the runner opens its session. A failure to load shows at the first inspection. */
  onModuleInit(): void {
    this.loadRules().catch(() => undefined);
  }

  /** The reasons to hold the push; none when it may go. */
  async inspect(outgoing: Outgoing): Promise<Finding[]> {
    const history = new History(this.git, outgoing);
    const [{ commits, changes }, rules] = await Promise.all([history.changes(), this.loadRules()]);
    const inspection = new Inspection(history, new ContentScanner(rules));
    const exemptions = new Exemptions(history, inspection, SIZE_LIMIT);

    const names = await inspection.names(changes);
    const suspects = [...names, ...(await inspection.contents(commits, changes, SIZE_LIMIT))];
    let held = await exemptions.unexcused(suspects);
    // A large file that may go has not been read yet.
    const unread = suspects.flatMap(({ kind, change }) => (kind === 'oversized' && change) || []);
    if (held.length === 0) held = await exemptions.unexcused(await inspection.contents([], unread));
    return distinct(held.map((suspect) => toFinding(suspect, names)));
  }

  private loadRules(): Promise<Rule> {
    return (this.rules ??= loadSecretRules(this.secrets));
  }
}

function toFinding(
  { kind, commit, change, line, what, inName }: Suspect,
  names: readonly Suspect[],
): Finding {
  const inThisName = names
    .filter((name) => name.change?.path === change?.path)
    .map(({ secret = '' }) => secret);
  const path =
    change &&
    inThisName
      .sort((a, b) => b.length - a.length)
      .reduce((masked, secret) => masked.replaceAll(secret, SECRET_MARK), change.path);
  return { kind, commit, path: path && fromRaw(path), line, what: inName ? `${what} in its name` : what };
}

/** Several rules, and several commits, may show one fault. The first tells where it came in. */
function distinct(findings: readonly Finding[]): Finding[] {
  const first = new Map<string, Finding>();
  for (const finding of findings) {
    const key = JSON.stringify([finding.kind, finding.path ?? finding.commit, finding.line]);
    if (!first.has(key)) first.set(key, finding);
  }
  return [...first.values()];
}
