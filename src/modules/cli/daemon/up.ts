import { setTimeout as sleep } from 'node:timers/promises';
import type { DescriptionFile } from '../../config/agent/description-file.js';
import { messageOf, SettingsError } from '../../errors/errors.js';
import type { Settings } from '../../config/settings.js';
import type { Agent } from '../../protocol/identity.js';
import { isAtWork } from '../../runner/intake/revision-watch.js';
import { note, print } from '../output.js';
import { BuiltInServer } from './built-in-server.js';
import { createFoundation } from './foundation.js';
import { agentProfile, localProfile, withMergeSkill } from './profiles.js';
import { type RunnerSetting, serveQueue } from './runner-context.js';
import { StopSignals } from './stop-signals.js';

const AGENT_POLL_MS = 1000;

interface UpOptions {
  readonly repo?: string;
  readonly agent?: string;
}

/** `cpa up`: the built-in Control Plane, a runner and the console. */
export async function up(settings: Settings, options: UpOptions): Promise<void> {
  const foundation = createFoundation(settings);
  const source = options.agent
    ? await readAgent(settings, options.agent)
    : await localProfile(settings, options.repo);
  const onDrain = (): void =>
    foundation.log.info('Stopping once the runs in flight have ended. A second signal stops them now');
  const signals = new StopSignals({ patient: true, onDrain });
  const server = await BuiltInServer.start(
    foundation,
    'document' in source ? [] : (source.pool?.repositories ?? []),
  );
  const { access, board } = server;
  const greet = async (): Promise<void> => {
    print(`Console: ${await server.signInLink()}`, 'Add a task there, or with: cpa task add "<title>"');
    foundation.log.info('Listening', { url: server.url });
  };
  try {
    board.showWaiting('runner', 'The runner is starting.');
    if ('document' in source) {
      await server.client(await access.keyFor('operator')).ext('POST', '/agents:apply', source.document);
      const client = server.client(await access.keyForAgent(source.document.key));
      await followRevisions({ foundation, client, signals, board }, greet);
    } else {
      const client = server.client(await access.keyFor('runner'));
      await serveQueue({ foundation, client, signals, board }, withMergeSkill(source), greet);
    }
  } finally {
    await server.close();
  }
}

async function readAgent({ environment }: Settings, file: string): Promise<DescriptionFile> {
  const { readDescriptionFile } = await import('../../config/agent/description-file.js');
  const read = await readDescriptionFile(file, environment);
  read.warnings.forEach((warning) => note(warning));
  return withMergePermission(read);
}

/** Nothing else in this process could merge approved work, which would then wait for ever. */
function withMergePermission(read: DescriptionFile): DescriptionFile {
  const { workingCopy, identity } = read.description.spec;
  if (!workingCopy || identity.permissions.includes('skills.execute')) return read;
  note(
    'The agent gets the permission skills.execute, to merge approved work. Add it to the description too.',
  );
  const { spec } = read.document;
  const permissions = [...identity.permissions, 'skills.execute'];
  const widened = { ...spec, identity: { ...(spec.identity as object), permissions } };
  return { ...read, document: { ...read.document, spec: widened } };
}

/** Runs each revision in turn. Only the first may end the process by being unusable: later, the server stays up. */
async function followRevisions(setting: RunnerSetting, greet: () => Promise<void>): Promise<void> {
  const { foundation, client, signals, board } = setting;
  let greeting: Promise<void> | undefined;
  let unusable: string | undefined;
  const greetOnce = (): Promise<void> => (greeting ??= greet());

  const serve = async (agent: Agent): Promise<void> => {
    try {
      await serveQueue(setting, withMergeSkill(await agentProfile(foundation, agent)), greetOnce);
    } catch (error) {
      if (!greeting || !(error instanceof SettingsError)) throw error;
      unusable = agent.revision.id;
      board?.showWaiting('runner', messageOf(error));
      foundation.log.error('The revision cannot be run. Apply another', { reason: messageOf(error) });
    }
  };

  while (!signals.signal.aborted) {
    const agent = await client.identity.agent({ signal: signals.signal }).catch(() => null);
    if (agent && isAtWork(agent) && agent.revision.id !== unusable) {
      await serve(agent);
      continue;
    }
    if (!agent || !isAtWork(agent)) board?.showWaiting('runner', 'The agent is stopped or retired.');
    await greetOnce();
    await sleep(AGENT_POLL_MS, undefined, { signal: signals.signal }).catch(() => undefined);
  }
}
