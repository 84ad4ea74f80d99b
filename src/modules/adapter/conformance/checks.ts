import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Environment } from '../../config/settings.js';
import { binaryVariable } from '../loading/parameters.js';
import type { AdapterFixture, FixtureTurn, PlayedTurn } from './adapter-fixture.js';

/** An adapter in its fixture, with the author's way to make its agent act. */
export interface Subject {
  readonly fixture: AdapterFixture;
  /** False for an adapter that has no agent to run a command. */
  readonly runsCommands: boolean;
  readonly arrange: (shell: string) => Promise<Environment>;
}

interface Check {
  readonly name: string;
  readonly applies?: (subject: Subject) => boolean;
  run(subject: Subject): Promise<void>;
}

export const ANSWER = 'The scene is over.';
const UNKNOWN_SESSION = '01900000-0000-7000-8000-000000000000';
/** Longer than any scene, so that an agent that reaches its end was not stopped. */
const BEAT = 'for n in $(seq 1200); do echo $n > beat; sleep 0.1; done';

export const CHECKS: readonly Check[] = [
  {
    name: 'is ready with its settings',
    async run({ fixture, arrange }) {
      const { ready, cause } = await fixture.executor(await arrange('true')).check();
      assert.equal(ready, true, `The adapter is not ready: ${cause}`);
    },
  },
  {
    name: 'completes a turn in the copy, through the launcher',
    async run(subject) {
      const turn = await play(subject, 'printenv CONTROL_PLANE_RUN_ID > proof');
      assertStatus(turn, 'completed');
      assert.ok(turn.summary, 'The turn has no summary.');
      if (!subject.runsCommands) return;
      assert.ok(
        turn.summary.includes(ANSWER),
        `The summary is not the agent's last message: ${turn.summary}`,
      );
      const launched = read(subject, 'proof') === subject.fixture.runId;
      assert.ok(launched, 'The agent did not run in turn.directory, started by turn.exec or turn.converse.');
    },
  },
  {
    name: 'lets the agent say that it is blocked',
    applies: ({ runsCommands }) => runsCommands,
    async run(subject) {
      const turn = await play(subject, 'echo A person must decide. > "$CONTROL_PLANE_BLOCKED_FILE"');
      assertStatus(turn, 'blocked');
      assert.equal(turn.blockedReason, 'A person must decide.');
    },
  },
  {
    name: 'stops with all its processes',
    applies: ({ runsCommands }) => runsCommands,
    async run(subject) {
      const stop = new AbortController();
      const playing = play(subject, BEAT, { signal: stop.signal }).finally(() => stop.abort());
      while (!stop.signal.aborted && !read(subject, 'beat')) await setTimeout(50);
      stop.abort();
      assertStatus(await playing, 'stopped');
      const last = read(subject, 'beat');
      await setTimeout(500);
      assert.equal(read(subject, 'beat'), last, 'A command of the agent outlived the turn.');
    },
  },
  {
    name: 'resumes its session, and starts afresh when the session is gone',
    applies: ({ fixture }) => Boolean(fixture.adapter.sessionKey),
    async run(subject) {
      const first = await play(subject, 'true', { resumeId: UNKNOWN_SESSION });
      assertStatus(first, 'completed');
      const { sessionId } = first.record;
      assert.ok(sessionId, 'The adapter has a sessionKey but did not call trace.session.');
      assert.notEqual(
        sessionId,
        UNKNOWN_SESSION,
        'The adapter did not fail with session_gone for an unknown session.',
      );
      const line = 'echo Resumed. > "$CONTROL_PLANE_BLOCKED_FILE"';
      const second = await play(subject, line, { resumeId: sessionId });
      assert.equal(second.record.sessionId, sessionId, 'The adapter did not continue turn.resumeId.');
      assertStatus(second, subject.runsCommands ? 'blocked' : 'completed');
    },
  },
  {
    name: 'names a missing binary',
    applies: ({ fixture }) => Boolean(binaryVariable(fixture.adapter)),
    async run({ fixture, arrange }) {
      const environment = {
        ...(await arrange('true')),
        [String(binaryVariable(fixture.adapter))]: join(fixture.home, 'missing'),
      };
      const { failure } = await fixture.play({ prompt: 'Do nothing.', environment });
      assert.equal(
        failure?.kind,
        'missing_binary',
        `The failure is ${JSON.stringify(failure)}, not missing_binary.`,
      );
    },
  },
];

async function play(
  { fixture, arrange }: Subject,
  shell: string,
  more: Partial<FixtureTurn> = {},
): Promise<PlayedTurn> {
  const prompt = `Run this shell line in the current folder:\n\n${shell}\n\nThen answer: ${ANSWER}\n`;
  return fixture.play({ prompt, environment: await arrange(shell), ...more });
}

function assertStatus({ status, failure }: PlayedTurn, expected: PlayedTurn['status']): void {
  assert.equal(status, expected, `The turn ended ${status}, not ${expected}. ${failure?.message ?? ''}`);
}

function read({ fixture }: Subject, name: string): string {
  const file = join(fixture.directory, name);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
}
