/**
 * The programs that load and call local skills. Each reads one JSON request from stdin, `{tag, list: [entry]}` or
 * `{tag, module, name, inputs, meta}`, and answers on a line of stdout that begins with the tag, so a skill may print.
 */
export interface Runtime {
  readonly command: string;
  readonly args: readonly string[];
  readonly variables: readonly string[];
}

const JAVASCRIPT_HOST = String.raw`
import { json } from 'node:stream/consumers';

const request = await json(process.stdin);
const write = process.stdout.write.bind(process.stdout);

async function list() {
  const found = [], problems = [];
  for (const { module, name } of request.list) {
    try {
      const exported = await import(module);
      const names = (name ? [name] : Object.keys(exported)).filter((key) => typeof exported[key] === 'function');
      if (names.length === 0) throw new Error('It exports no such function.');
      found.push(...names.map((key) => ({ module, name: key })));
    } catch (error) {
      problems.push({ module, message: String(error) });
    }
  }
  return { found, problems };
}

async function call() {
  let skill;
  try {
    skill = (await import(request.module))[request.name].bind();
  } catch (error) {
    return { error: { code: 'entrypoint_not_installed', message: String(error), retryable: true } };
  }
  let cost;
  const output = await skill(request.inputs, { ...request.meta, reportCost: (value) => (cost = value) });
  return { output, cost };
}

function describe(error) {
  const { code, message = String(error), retryable, details, syscall } = error ?? {};
  return { error: { code: typeof code === 'string' && !syscall ? code : 'skill_error', message, retryable, details } };
}

const answer = await (request.list ? list() : call()).then(JSON.stringify).catch((error) => JSON.stringify(describe(error)));
write('\n' + request.tag + answer + '\n', () => process.exit(0));
`;

const PYTHON_HOST = String.raw`
import importlib, json, os, sys, types

request = json.load(sys.stdin.buffer)
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

def load(module, name):
    skill = getattr(importlib.import_module(module), name)
    if not callable(skill) and not hasattr(skill, "__skill_invoke__"):
        raise TypeError(name + " is not callable")
    return skill

def declared_in(module_name):
    members = vars(importlib.import_module(module_name))
    skills = [m for m in list(members.values()) if hasattr(type(m), "__skill_contract__")]
    for contract in [members.get("CONTRACT")] + [skill.__skill_contract__ for skill in skills]:
        implementation = contract.get("implementation", {}) if isinstance(contract, dict) else {}
        if implementation.get("protocol") == "local" and implementation.get("entrypoint"):
            yield implementation["entrypoint"].split(":")

def modules_of(package):
    import pkgutil
    below = pkgutil.walk_packages(getattr(importlib.import_module(package), "__path__", []), package + ".", lambda _: None)
    return [package] + [info.name for info in below if not info.name.endswith(".__main__")]

def list_skills():
    found, problems = [], []
    def attempt(module, step, *args):
        try:
            return list(step(module, *args))
        except BaseException as error:
            problems.append({"module": module, "message": repr(error)})
            return []
    def checked(module, name):
        load(module, name)
        yield {"module": module, "name": name}
    for entry in request["list"]:
        if entry.get("name"):
            pairs = [(entry["module"], entry["name"])]
        else:
            pairs = [pair for module in attempt(entry["module"], modules_of) for pair in attempt(module, declared_in)]
        for pair in pairs:
            found += attempt(pair[0], checked, *pair[1:])
    return {"found": found, "problems": problems}

def settled(value):
    if isinstance(value, types.CoroutineType):
        import asyncio
        return asyncio.run(value)
    return value

def call():
    try:
        skill = load(request["module"], request["name"])
    except Exception as error:
        return {"error": {"code": "entrypoint_not_installed", "message": repr(error), "retryable": True}}
    if not hasattr(skill, "__skill_invoke__"):
        return {"output": settled(skill(request["inputs"]))}
    result = settled(skill.__skill_invoke__(request["inputs"], request["meta"]))
    return {"output": result.get("outputs"), "cost": result.get("cost")}

try:
    result = list_skills() if "list" in request else call()
except Exception as error:
    code = getattr(error, "code", None)
    answer = json.dumps({"error": {
        "code": code if isinstance(code, str) else "skill_error",
        "message": str(error) if isinstance(code, str) else type(error).__name__ + ": " + str(error),
        "retryable": getattr(error, "retryable", False) is True,
        "details": getattr(error, "details", None),
    }}, default=str)
else:
    try:
        answer = json.dumps(result, allow_nan=False)
    except (TypeError, ValueError) as error:
        answer = json.dumps({"error": {"code": "output_contract_violation", "message": str(error)}})
answers.write("\n" + request["tag"] + answer + "\n")
answers.flush()
import atexit
atexit._run_exitfuncs()
os._exit(0)
`;

export const JAVASCRIPT: Runtime = {
  command: process.execPath,
  args: ['--input-type=module', '--eval', JAVASCRIPT_HOST],
  variables: [],
};

export const PYTHON: Runtime = {
  command: 'python3',
  args: ['-u', '-c', PYTHON_HOST],
  variables: ['PYTHONPATH', 'PYTHONHOME', 'PYTHONUSERBASE'],
};
