import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { createRedactor } from '../../config/redaction.js';
import { Settings } from '../../config/settings.js';
import type { Redactor } from '../../portability/redactor.js';
import { Secrets } from '../../portability/secrets.js';
import type { Delivery } from '../outbox/outbox-worker.js';
import { Database } from '../store/database.js';
import { chatText, type Notice } from './notice.js';

const LONGEST_PART = 600;

/** Makes the JSON of a notification. */
@Injectable()
export class NoticeWriter {
  private readonly redactor: Redactor;

  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly http: HttpAdapterHost<FastifyAdapter>,
    secrets: Secrets,
  ) {
    this.redactor = createRedactor(settings, secrets);
    const { url } = settings.notify;
    if (url && !/^\w+:\/\/[^/@?]+\/?$/.test(url)) secrets.add(url);
  }

  async write({ event, summary, task }: Notice, { key, createdAt }: Delivery): Promise<string> {
    const clean = (text: string): string => this.redactor.text(text, LONGEST_PART);
    const cause = task && event === 'task.blocked' ? await this.causeOf(task.id, createdAt) : undefined;
    const link = `${this.address()}/#/${task ? `tasks/${task.publicId}` : ''}`;
    const lines = [summary, task?.title, cause].flatMap((part) => (part ? chatText(clean(part)) : []));
    return JSON.stringify({
      text: [...lines, link].join('\n'),
      event,
      id: key,
      at: createdAt,
      link,
      task: task && { ...task, title: clean(task.title) },
    });
  }

  /** Whoever blocks a task says why in a comment, at that moment or just after. */
  private async causeOf(taskId: string, blockedAt: string): Promise<string | undefined> {
    const comments = await this.database.view().comments.all({ taskId }, { limit: 20 });
    return comments.findLast(({ author, createdAt }) => author.kind !== 'human' && createdAt >= blockedAt)
      ?.body;
  }

  private address(): string {
    const { publicUrl, address, port } = this.settings.host;
    const host = ['0.0.0.0', '::'].includes(address) ? 'localhost' : address.replace(/.*:.*/, '[$&]');
    const [listening] = this.http.httpAdapter.getInstance().addresses();
    return publicUrl ?? `http://${host}:${port || listening?.port}`;
  }
}
