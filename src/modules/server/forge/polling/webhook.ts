import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyRequest } from 'fastify';
import type { WebhookDelivery } from '../../../adapter/api/forge.js';
import { Settings } from '../../../config/settings.js';
import { Forges } from '../../../forge/forges.js';
import { FollowedRepositories } from '../followed-repositories.js';
import { Poller } from './poller.js';

const PATH = '/webhooks/forge';
const MAX_BYTES = 5 << 20;
const UNSIGNED = {
  error: { code: 'invalid_signature', message: 'The delivery is not signed with the webhook secret.' },
};

function deliveryOf({ headers, body }: FastifyRequest): WebhookDelivery {
  const single = Object.entries(headers).map(([name, value]) => [name, String(value)] as const);
  return { headers: Object.fromEntries(single), body: Buffer.isBuffer(body) ? body : Buffer.alloc(0) };
}

/** A signed delivery starts a poll. Nothing in it is believed, so one that is lost, late or replayed does no harm. */
@Injectable()
export class Webhook implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly repositories: FollowedRepositories,
    private readonly forges: Forges,
    private readonly poller: Poller,
    private readonly settings: Settings,
  ) {}

  /** The route is Fastify's own, since a signature is of the bytes that the API's parser does not keep. */
  onModuleInit(): void {
    const secret = this.settings.forge.webhookSecret;
    if (!secret) return;
    void this.host.httpAdapter.getInstance().register((scope, _options, done) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', { parseAs: 'buffer', bodyLimit: MAX_BYTES }, (_request, body, parsed) =>
        parsed(null, body),
      );
      scope.post(PATH, async (request, reply) =>
        (await this.receive(deliveryOf(request), secret))
          ? reply.status(202).send()
          : reply.status(401).send(UNSIGNED),
      );
      done();
    });
  }

  private async receive(delivery: WebhookDelivery, secret: string): Promise<boolean> {
    const signed = [];
    for (const repository of this.repositories.all()) {
      const opened = await this.forges.open(repository.url).catch(() => null);
      if (opened?.forge.verifyWebhook?.(delivery, secret))
        signed.push({ repository, path: opened.path.toLowerCase() });
    }
    const text = signed.length > 1 ? delivery.body.toString().toLowerCase() : '';
    const named = signed.filter(({ path }) => text.includes(path));
    for (const { repository } of named.length > 0 ? named : signed) await this.poller.wake(repository);
    return signed.length > 0;
  }
}
