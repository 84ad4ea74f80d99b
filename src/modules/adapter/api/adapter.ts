import type { ModelProvider } from './model-provider.js';
import type { ParameterSet, ParameterValues } from './parameter.js';
import type { Launcher, Setup, Turn, TurnOutcome } from './turn.js';

export interface CheckResult {
  readonly ready: boolean;
  /** What is wrong and how to mend it, when not ready. */
  readonly cause?: string;
}

/** A folder in which a CLI keeps its settings, login or sessions. In the sandbox, each task has a copy of its own. */
export interface ConfigFolder {
  /** Relative to the home folder. Without a `variable` it must lie in an XDG folder, as `.config/name` does. */
  readonly path: string;
  /** The variable that moves the folder. It is set to the copy. */
  readonly variable?: string;
  /** Entries that are copied in, and never back. `../name` lies beside the folder, unless the variable has moved it. */
  readonly settings?: readonly string[];
  /** Entries that are shown read-only where they are, and linked from the copy. It needs a `variable`. */
  readonly shown?: readonly string[];
  /** JSON files that are copied in, and back when the CLI refreshes them. */
  readonly logins?: readonly string[];
  /** Folders whose `.jsonl` files are copied back, and in by their session's id. If unset, the task keeps its copy. */
  readonly sessions?: readonly string[];
}

/** A method's type, so that an adapter with parameters of its own is an `Adapter` too. */
type ProviderList<Params> = { list(setup: Setup<Params>): readonly ModelProvider[] }['list'];

/** Runs one turn of an agent and reports what happened. It never commits, pushes or ends a run. */
export interface Adapter<Declared extends ParameterSet = ParameterSet> {
  /** Lower-case letters, digits, `.`, `_` and `-`. Operators select the adapter by it. */
  readonly name: string;
  readonly description?: string;
  /** The host reads one called `binary` too, to tell whether the agent is installed. */
  readonly parameters?: Declared;
  /** Begins the names of the parameters' variables. Default: `CONTROL_PLANE_<NAME>`. */
  readonly variablePrefix?: string;
  /** Secret variables that the agent needs. They are passed to it and masked in all output. */
  readonly credentials?: readonly string[];
  /** Variables that the agent needs and that are no secret. A name that ends in `*` is a prefix. */
  readonly variables?: readonly string[];
  /** Keeps their keys from the agent. A function's `variables` are all that the agent's process would get. */
  readonly providers?: readonly ModelProvider[] | ProviderList<ParameterValues<Declared>>;
  /**
   * How a budget holds where there is no gateway. `stream`: the adapter reports usage after each request to the model.
   * `cap`: it also hands `turn.budgetUsd` to a CLI that stops itself. `tokens`: it reports at the turn's end, and
   * never a cost, so a cap in dollars needs the model's list price. Unset, budgets hold by whatever it reports.
   */
  readonly metering?: 'stream' | 'cap' | 'tokens';
  /** Default: the folders named after the adapter or its program, such as `~/.name`, with their entries sorted by name. */
  readonly configFolders?: readonly ConfigFolder[];
  /** Set by an adapter that can resume: the field of its session checkpoint that holds the session's id. */
  readonly sessionKey?: string;
  /** Set by an adapter that hands `turn.mcp` to its agent. */
  readonly mcp?: boolean;

  /** Throw a `TurnFailure` to say what kind of failure it was. */
  run(turn: Turn<ParameterValues<Declared>>): Promise<TurnOutcome | void> | TurnOutcome | void;

  /** Asked at start-up and twice a minute. No task is claimed while it says no. */
  readiness?(setup: Setup<ParameterValues<Declared>>): Promise<CheckResult> | CheckResult;

  /** Asked by `cpa doctor`, so it may be slow: is the agent logged in? */
  diagnose?(launcher: Launcher<ParameterValues<Declared>>): Promise<CheckResult>;
}

/** Infers the type of `turn.params` from `parameters`, and does nothing else. */
export function defineAdapter<const Declared extends ParameterSet>(adapter: Adapter<Declared>): Adapter {
  return adapter;
}
