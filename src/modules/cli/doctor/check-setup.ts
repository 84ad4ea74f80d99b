import type { RunnerFile } from '../../config/runner-file.js';
import type { Settings } from '../../config/settings.js';
import { inputPathspecs, whyNotAhead } from '../../config/setup-ahead.js';
import type { Mirror } from '../../mirror/mirror.js';
import { makeObject } from '../../git/loose-objects.js';
import { type Finding, ok, warning } from './findings.js';

/** Whether tasks find `setup` done, and whether `setupInputs` names real files. */
export async function checkSetup(
  check: string,
  settings: Settings,
  file: RunnerFile,
  mirror: Mirror,
  commit: string,
): Promise<Finding[]> {
  if (!file.setup) return [];
  const cause = whyNotAhead(settings, file);
  if (cause) {
    const message = `Each task waits for setup, which is not run ahead because ${cause}.`;
    const isDoubt = !whyNotAhead({ ...settings, pool: { ...settings.pool, setupAhead: 'on' } }, file);
    const fix = 'If it changes nothing outside its copy, set CONTROL_PLANE_AGENT_SETUP_AHEAD=on.';
    return [
      isDoubt && settings.pool.setupAhead === 'auto' ? warning(check, message, fix) : ok(check, message),
    ];
  }
  const nothing = makeObject('tree', Buffer.alloc(0), mirror.objectFormat).id;
  const unmatched: Finding[] = [];
  for (const input of file.setupInputs ?? []) {
    const paths = inputPathspecs([input]);
    if (await mirror.ask('diff-tree', '-r', '--name-only', nothing, commit, '--', ...paths)) continue;
    const fix = 'Correct it: setup does not run again for a file that is misnamed there.';
    unmatched.push(warning(check, `setupInputs has ${JSON.stringify(input)}, which matches no file.`, fix));
  }
  const when = file.setupInputs
    ? 'one of its inputs changes'
    : 'the base moves; setupInputs would narrow that';
  return [ok(check, `Setup runs ahead of tasks, and again when ${when}.`), ...unmatched];
}
