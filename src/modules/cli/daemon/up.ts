import type { DescriptionFile } from '../../config/agent/description-file.js';
import type { Profile } from '../../config/profile.js';
import type { SettingsSources } from '../../config/settings-sources.js';
import type { Settings } from '../../config/settings.js';
import { startCore } from '../../host/core.js';
import { withMergeSkill } from '../../host/profiles.js';
import { type AgentSpec, Supervisor } from '../../host/supervisor.js';
import { SupervisorModule } from '../../host/supervisor.module.js';
import { note, print } from '../output.js';
import { BuiltInServer } from '../../host/built-in-server.js';
import { localProfile } from './profiles.js';
import { StopSignals } from '../../host/stop-signals.js';
import { consoleLine } from './console-line.js';

interface UpOptions {
  readonly repo?: string;
  readonly agent?: string;
}

/** `cpa up`: the built-in Control Plane, a runner and the console. */
export async function up(sources: SettingsSources, options: UpOptions): Promise<void> {
  const core = await startCore(sources);
  const { settings } = core;
  const source = options.agent
    ? await readAgent(settings, options.agent)
    : await localProfile(settings, options.repo);
  const onDrain = (): void =>
    core.log.info('Stopping once the runs in flight have ended. A second signal stops them now');
  const signals = new StopSignals({ patient: true, onDrain }).listen();
  const server = await BuiltInServer.start(
    core,
    'document' in source ? [] : (source.pool?.repositories ?? []),
    SupervisorModule.forRoot(signals),
  );
  const greet = async (): Promise<void> => {
    print(await consoleLine(server), 'Add a task there, or with: cpa task add "<title>"');
    core.log.info('Listening', { url: server.url });
  };
  try {
    await server.app.get(Supervisor).serveAll([await enrol(server, source)], greet);
  } finally {
    await server.close();
  }
}

/** Gives the agent its key on the built-in server. */
async function enrol(server: BuiltInServer, source: DescriptionFile | Profile): Promise<AgentSpec> {
  const { access } = server;
  if (!('document' in source))
    return { client: server.client(await access.keyFor('runner')), profile: withMergeSkill(source) };
  const { key } = source.document;
  await server.client(await access.keyFor('operator')).ext('POST', '/agents:apply', source.document);
  return { name: key, client: server.client(await access.keyForAgent(key)) };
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
