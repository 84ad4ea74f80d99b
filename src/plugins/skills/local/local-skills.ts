import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { parse, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  type SkillCall,
  type SkillCaller,
  type SkillData,
  SkillFailure,
  type SkillHost,
  type SkillResult,
} from 'control-plane-agent/plugin';
import { crashed, isData, messageOf, namedFailure, oversizedAnswer, parseJson } from '../answers.js';
import { JAVASCRIPT, PYTHON, type Runtime } from './runtimes.js';

const LISTING_MS = 60_000;
const JAVASCRIPT_FILE = /^([.~/].*|.*\/.*)\.[cm]?js$|\.[cm]js$/;

/** A function in a module. With no name, every skill that the module or package has. */
interface Location {
  readonly runtime: Runtime;
  readonly module: string;
  readonly name?: string;
}

interface Listing {
  readonly found: Pick<Required<Location>, 'module' | 'name'>[];
  readonly problems: { readonly module: string; readonly message: string }[];
}

/** Finds the configured skills that really load. No skill's code ever runs in the daemon. */
export async function openLocalSkills(host: SkillHost): Promise<SkillCaller> {
  const entries = host.local.map(locate);
  const listed = await Promise.all([JAVASCRIPT, PYTHON].map((runtime) => listSkills(host, runtime, entries)));
  const skills = new Map<string, Location>();
  for (const location of listed.flat()) {
    const entrypoint = entrypointOf(location);
    const rival = skills.get(entrypoint)?.module ?? location.module;
    if (rival !== location.module)
      throw new Error(`${rival} and ${location.module} both give ${entrypoint}. Rename one.`);
    skills.set(entrypoint, location);
  }
  return {
    entrypoints: [...skills.keys()],
    call: (call) => callSkill(host, skills.get(call.entrypoint), call),
  };
}

function locate(entry: string): Location {
  const [, module = entry, name] = /^(.*):([\w$]+)$/.exec(entry) ?? [];
  if (!JAVASCRIPT_FILE.test(module)) return { runtime: PYTHON, module, name };
  return {
    runtime: JAVASCRIPT,
    module: pathToFileURL(resolve(module.replace(/^~(?=\/)/, homedir()))).href,
    name,
  };
}

/** The protocol knows only `module:function`, so a JavaScript file goes by its name. */
function entrypointOf({ runtime, module, name }: Location): string {
  return `${runtime === PYTHON ? module : parse(decodeURIComponent(module)).name.replace(/[^\w.]/g, '_')}:${name}`;
}

async function listSkills(
  host: SkillHost,
  runtime: Runtime,
  entries: readonly Location[],
): Promise<Location[]> {
  const list = entries
    .filter((entry) => entry.runtime === runtime)
    .map(({ module, name }) => ({ module, name }));
  if (list.length === 0) return [];
  const listing = await ask(host, runtime, { list }, AbortSignal.timeout(LISTING_MS)).catch(
    (error: unknown) => ({
      found: [],
      problems: list.map(({ module }) => ({ module, message: messageOf(error) })),
    }),
  );
  const { found, problems } = listing as unknown as Listing;
  for (const { module, message } of problems) {
    host.log.warn('A local skill cannot be loaded and is not offered', { module, reason: message });
  }
  return found.map((skill) => ({ runtime, ...skill }));
}

async function callSkill(
  host: SkillHost,
  location: Location | undefined,
  call: SkillCall,
): Promise<SkillResult> {
  if (!location) {
    throw new SkillFailure('entrypoint_not_installed', `This runner lacks ${call.entrypoint}.`, {
      retryable: true,
    });
  }
  const { invocationId, idempotencyKey, timeoutSeconds, skill, settings, inputs } = call;
  const { runtime, module, name } = location;
  const meta = {
    invocationId,
    idempotencyKey,
    timeoutSeconds,
    skill: `${skill.name}@${skill.version}`,
    settings,
  };
  const { output, cost } = await ask(host, runtime, { module, name, inputs, meta }, call.signal);
  return { output, cost };
}

/** One request to a new process. */
async function ask(
  host: SkillHost,
  runtime: Runtime,
  request: SkillData,
  signal: AbortSignal,
): Promise<SkillData> {
  const tag = randomUUID();
  let answer: unknown;
  const onLine = (text: string, truncated: boolean): void => {
    if (!text.startsWith(tag)) return;
    if (truncated) throw oversizedAnswer();
    answer = parseJson(text.slice(tag.length));
  };
  const child = await host.start({ ...runtime, env: host.localEnv, local: true, onLine, signal });
  void child.write(JSON.stringify({ tag, ...request }));
  child.closeInput();
  const exit = await child.exited;
  if (!isData(answer)) throw crashed(exit);
  const failure = namedFailure(answer);
  if (failure) throw failure;
  return answer;
}
