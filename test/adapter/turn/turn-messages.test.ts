import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import type { TurnMessage } from '../../../src/modules/adapter/api/turn.js';
import { Inbox } from '../../../src/modules/adapter/briefing/inbox.js';
import { TurnMessages } from '../../../src/modules/adapter/turn/turn-messages.js';
import { newRecord } from '../support.js';

const remark = (id: string, body = id) => ({
  ...{ id, body, runId: null, createdAt: 'noon', updatedAt: 'noon' },
  author: { kind: 'human' as const, displayName: 'Operator' },
});

function listen(messages: TurnMessages) {
  const [heard, ending] = [[] as TurnMessage[], new AbortController()];
  messages.forPlugin(ending.signal)((message) => heard.push(message));
  return { heard, end: () => ending.abort() };
}

test('a message stays unread until the adapter says, during its turn, that the agent has it', async () => {
  const inbox = new Inbox();
  inbox.add([remark('prompted')]);
  const messages = new TurnMessages(inbox, newRecord().record);
  const { heard, end } = listen(messages);
  inbox.add([remark('prompted'), remark('taken'), remark('missed')]);
  await setImmediate();
  expect(heard.map(({ text }) => text.split('> ')[1])).toEqual(['taken', 'missed']);

  heard[0].delivered();
  end();
  heard[1].delivered();
  expect(inbox.unread).toEqual([remark('missed')]);
});

test('an adapter that is started over gets each message again, and one whose listener fails loses none', async () => {
  const inbox = new Inbox();
  const messages = new TurnMessages(inbox, newRecord().record);
  const first = listen(messages);
  inbox.add([remark('one')]);
  await setImmediate();
  first.heard[0].delivered();
  first.end();

  const second = listen(messages);
  messages.forPlugin(new AbortController().signal)(() => Promise.reject(new Error('closed')));
  inbox.add([remark('one', 'edited')]);
  await setImmediate();
  expect([first.heard.length, second.heard.length]).toEqual([1, 2]);
  expect(inbox.unread).toEqual([remark('one', 'edited')]);
});
