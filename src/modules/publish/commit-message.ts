import { findTokens } from '../portability/token-patterns.js';
import type { Secrets } from '../portability/secrets.js';
import { mergeSpans, replaceSpans } from '../portability/spans.js';
import { titleWithoutClosingKeywords, withoutClosingKeywords } from './closing-keywords.js';
import type { CommitRequest } from './evidence.js';

const DEFAULT_TEMPLATE = '{id}: {title}';
const WIP_TRAILER = 'Control-Plane-WIP: true';
const ENDS_IN_TRAILERS = /\n(\n[\w-]+: .*)+$/;

/** The messages of the daemon's commits for one task. */
export class CommitMessages {
  constructor(
    private readonly publicId: string,
    private readonly request: CommitRequest,
    private readonly secrets: Secrets,
    private readonly template = DEFAULT_TEMPLATE,
  ) {}

  get hasTemplate(): boolean {
    return this.template !== DEFAULT_TEMPLATE;
  }

  /** For the commit that is being made. */
  get current(): string {
    const { title, wip } = this.request;
    return wip === undefined ? this.fill(this.template, title) : this.unfinished(wip);
  }

  /** The same where it follows the repository's template, and otherwise null. */
  get templated(): string | null {
    return this.hasTemplate ? this.current : null;
  }

  /** An earlier message as the template would have it. Those that the agent wrote keep their words, and close no issue. */
  reworded(message: string, ownMessages: readonly string[]): string {
    if (!this.hasTemplate) return withoutClosingKeywords(message);
    if (isWorkInProgress(message))
      return this.unfinished(/work in progress \((.*?)\)/.exec(message)?.[1] ?? 'stopped');
    const { title } = this.request;
    const filled = this.fill(this.template, title);
    const isOwn = [filled, this.fill(DEFAULT_TEMPLATE, title), ...ownMessages].includes(message.trimEnd());
    return isOwn ? filled : withoutClosingKeywords(message);
  }

  private unfinished(why: string): string {
    return withTrailers(this.fill(this.template, `work in progress (${why})`), WIP_TRAILER);
  }

  /** A secret in the title is masked: no attempt could take it out, so the gate would hold the task for ever. */
  private fill(template: string, title: string): string {
    const spans = mergeSpans([...this.secrets.find(title), ...findTokens(title)]);
    const line = replaceSpans(title, spans, title.length)
      .replace(/[\p{Cc}\s]+/gu, ' ')
      .trim();
    return fillTemplate(template, this.publicId, line);
  }
}

/** A closing keyword of the template's own still acts. One in the title, which may be anybody's, does not. */
export function fillTemplate(template: string, publicId: string, title: string): string {
  return template
    .trim()
    .replace(/\{(id|title)\}/g, (_, name) => (name === 'id' ? publicId : titleWithoutClosingKeywords(title)));
}

export function withTrailers(message: string, trailers: string): string {
  return `${message}${ENDS_IN_TRAILERS.test(message) ? '\n' : '\n\n'}${trailers}`;
}

export function isWorkInProgress(message: string): boolean {
  return message.includes(WIP_TRAILER);
}
