import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { plural } from '../../logging/plain-text.js';
import type { Page, PageQuery } from '../../protocol/common.js';
import type { Action, Checkpoint, Run } from '../../protocol/runs.js';
import { DELIVERED } from '../../protocol/steering.js';
import { ConversationTail } from './conversation-tail.js';
import { asData, asText, describeFailure } from './run-facts.js';

export interface LogEntry {
  readonly at: string;
  readonly attempt: number;
  readonly label: string;
  readonly text: string;
}

type Line = Omit<LogEntry, 'attempt'>;

/** Rereads a growing list from its last page, since the protocol gives no cursor for the end of one. */
class Tail<Item> {
  private cursor: string | undefined;

  constructor(private readonly fetchPage: (query: PageQuery) => Promise<Page<Item>>) {}

  async read(): Promise<Item[]> {
    const items: Item[] = [];
    for (;;) {
      const page = await this.fetchPage({ limit: 200, cursor: this.cursor });
      items.push(...page.items);
      if (page.nextCursor === null || page.nextCursor === this.cursor) return items;
      this.cursor = page.nextCursor;
    }
  }
}

/** One run's checkpoints, actions and conversation as a log. Each `read` gives what the earlier ones did not. */
export class RunLog {
  private readonly seen = new Set<string>();
  private readonly checkpoints: Tail<Checkpoint>;
  private readonly actions: Tail<Action>;
  private readonly conversation: ConversationTail;

  constructor(
    private readonly client: ControlPlaneClient,
    runId: string,
  ) {
    this.checkpoints = new Tail((query) => client.runs.checkpoints(runId, query));
    this.actions = new Tail((query) => client.runs.actions(runId, query));
    this.conversation = new ConversationTail(client, runId);
  }

  async read(run: Run): Promise<LogEntry[]> {
    const [checkpoints, actions, said] = await Promise.all([
      this.checkpoints.read(),
      this.actions.read(),
      this.conversation.read(),
    ]);
    const ending = await this.ending(run);
    const steps = [
      ...checkpoints.map(checkpointLine),
      ...actions.flatMap(actionLines),
      ...said.map((line, place): Keyed => [`said ${place}`, line]),
    ];
    steps.sort(([, one], [, other]) => Date.parse(one.at) - Date.parse(other.at));
    const start: Keyed = [
      'start',
      { at: run.startedAt, label: 'run', text: `attempt ${run.attempt} started` },
    ];
    const fresh = [start, ...steps, ...ending].filter(([key]) => !this.seen.has(key));
    for (const [key] of fresh) this.seen.add(key);
    return fresh.map(([, line]) => ({ ...line, attempt: run.attempt }));
  }

  private async ending(run: Run): Promise<Keyed[]> {
    if (run.finishedAt === null) return [];
    const { items } = await this.client.artifacts.list({ runId: run.id, type: 'report', limit: 1 });
    const report = asText(items[0]?.content?.summary);
    const { lastWords } = this.conversation;
    const summary = (report.startsWith(lastWords) ? report.slice(lastWords.length) : report).trim();
    const outcome = [run.status, describeFailure(run)].filter(Boolean).join(': ');
    const end: Keyed = ['end', { at: run.finishedAt, label: 'run', text: outcome }];
    return summary ? [['summary', { at: run.finishedAt, label: 'agent', text: summary }], end] : [end];
  }
}

type Keyed = readonly [key: string, line: Line];

function checkpointLine({ id, kind, data, createdAt: at }: Checkpoint): Keyed {
  if (kind === 'execution.workspace') return [id, { at, label: 'workspace', text: describeWorkspace(data) }];
  if (kind === DELIVERED) return [id, { at, label: 'delivered', text: describeDelivered(data) }];
  if (kind.endsWith('.session')) return [id, { at, label: 'session', text: asText(data.phase) }];
  return [id, { at, label: kind, text: asText(data.reason) || JSON.stringify(data) }];
}

function describeDelivered({ ids }: Checkpoint['data']): string {
  const count = Array.isArray(ids) ? ids.length : 0;
  return `${plural(count, 'comment')} to the agent`;
}

function describeWorkspace({
  branch,
  baseCommit,
  reused,
  neighbours,
  head,
  published,
}: Checkpoint['data']): string {
  const short = (commit: unknown): string => asText(commit).slice(0, 12);
  if (head) return `${asText(branch)} at ${short(head)}, ${published ? 'published' : 'not published'}`;
  const pins = Object.entries(asData(neighbours)).map(([name, commit]) => `, ${name} at ${short(commit)}`);
  return `${asText(branch)} ${reused ? 'reused at' : 'from'} ${short(baseCommit)}${pins.join('')}`;
}

function actionLines({ id, action, status, metadata, startedAt, finishedAt }: Action): Keyed[] {
  const label = action.replace(/^tool\./, '').replace(/^.*\.(turn)$|\.run$/, '$1');
  const text = asText(metadata.summary ?? metadata.check) || (label === 'turn' ? action.slice(0, -5) : '');
  const opened: Keyed = [id, { at: startedAt, label, text }];
  if (status !== 'failed') return [opened];
  return [
    opened,
    [`${id} failed`, { at: finishedAt ?? startedAt, label, text: text ? `failed: ${text}` : 'failed' }],
  ];
}
