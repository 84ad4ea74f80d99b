import { SettingsError } from '../../src/modules/errors/errors.js';

/** The problems of the `SettingsError` that `work` throws; none if it returns. */
export function problemsOf(work: () => unknown) {
  try {
    work();
    return [];
  } catch (error) {
    if (error instanceof SettingsError) return error.problems;
    throw error;
  }
}
