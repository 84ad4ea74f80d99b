import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { type Environment, readSettings } from '../../config/settings.js';
import { BuiltInServer } from '../../host/built-in-server.js';
import { startCore } from '../../host/core.js';
import { withMergeSkill } from '../../host/profiles.js';
import { RunnerLauncher } from '../../host/runner-launcher.js';
import { SupervisorModule } from '../../host/supervisor.module.js';
import { localProfile } from '../daemon/profiles.js';
import { StopSignals } from '../../host/stop-signals.js';
import { sandboxIfAny } from '../../process/sandbox/backends.js';
import { print, printJson } from '../output.js';
import { Samples } from './samples.js';
import { Story } from './story.js';

interface DemoOptions {
  readonly console?: boolean;
  readonly keep?: boolean;
  readonly json?: boolean;
}

const INTRODUCTION = [
  'This demo runs the real daemon on a sample service with two neighbours and a local forge.',
  'Its agent is scripted: no model is called. It edits real files, and runs tests that pass',
  'only at the revisions that the superproject pins.',
];

/** `cpa demo`: what `up` does, in a folder of its own and with none of this machine's settings. */
export async function demo(options: DemoOptions): Promise<void> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'cpa-demo-')));
  const signals = new StopSignals({ patient: false }).listen();
  try {
    await mkdir(join(folder, 'home'));
    const basics = {
      PATH: `${dirname(process.execPath)}${delimiter}${process.env.PATH}`,
      HOME: join(folder, 'home'),
    };
    const samples = new Samples(folder, basics);
    await samples.create();
    await runDaemon(
      { ...basics, ...samples.variables(), CONTROL_PLANE_DATA_DIR: join(folder, 'data') },
      samples,
      signals,
      options,
    );
  } finally {
    if (!options.keep) await rm(folder, { recursive: true, force: true });
    else if (!options.json) print('', `The repositories are in ${join(folder, 'forge')}.`);
  }
}

async function runDaemon(
  environment: Environment,
  samples: Samples,
  signals: StopSignals,
  options: DemoOptions,
): Promise<void> {
  const flags = {
    ...environment,
    CONTROL_PLANE_AGENT_ADAPTER: 'command',
    CONTROL_PLANE_COMMAND: 'node agent/scripted.mjs',
    CONTROL_PLANE_AGENT_SANDBOX: await sandboxIfAny(readSettings(environment)),
    CONTROL_PLANE_AGENT_CHECKS: 'on',
    CONTROL_PLANE_AGENT_MIN_FREE_DISK: '20MB',
    CONTROL_PLANE_AGENT_PORT: '0',
    CONTROL_PLANE_LOG_LEVEL: 'error',
  };
  const core = await startCore({ flags, isolated: true });
  const profile = withMergeSkill(await localProfile(core.settings, samples.forge('shop')));
  const server = await BuiltInServer.start(
    core,
    profile.pool?.repositories ?? [],
    SupervisorModule.forRoot(signals),
  );
  try {
    const client = server.client(await server.access.keyFor('runner'));
    await server.app.get(RunnerLauncher).withRunner({ client, profile }, async (runner) => {
      const serving = runner.serve();
      try {
        await play(server, samples, signals, options);
      } finally {
        signals.stop();
        await serving;
      }
    });
  } finally {
    await server.close();
  }
}

async function play(
  server: BuiltInServer,
  samples: Samples,
  signals: StopSignals,
  options: DemoOptions,
): Promise<void> {
  const tell = options.json ? (): void => undefined : print;
  const story = new Story(server.client(await server.access.keyFor('operator')), tell, signals.signal);
  tell(...INTRODUCTION);

  const vat = await story.add('Add VAT to the total');
  await story.reject(vat, 'Please describe it in the README');
  await story.approve(vat);
  const receipt = await story.add(
    'Print a receipt',
    'List each item once, then the total. The printer has one colour.',
  );
  await (options.console
    ? story.reject(receipt, 'Show the VAT on a line of its own')
    : story.approve(receipt));

  const history = await samples.git('shop', 'log', '--graph', '--format=%h %s', 'main');
  const link = options.console ? await server.signInLink(`/tasks/${receipt.publicId}/changes`) : null;
  if (options.json)
    printJson({
      agent: 'scripted',
      runs: story.results,
      main: await samples.git('shop', 'rev-parse', 'main'),
      console: link,
    });
  tell('', "The forge's main:", ...history.split('\n').map((line) => `  ${line}`), '');
  if (!link)
    return tell(
      '"cpa demo --console" leaves a task for you to review. "cpa up --repo <url or path>" works on your own.',
    );
  tell(`${receipt.publicId} waits for your review. Ctrl-C ends the demo.`, `Console: ${link}`);
  await signals.received();
}
