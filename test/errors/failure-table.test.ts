import { writeFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { ControlPlaneError } from '../../src/modules/control-plane/errors.js';
import { policyOf } from '../../src/modules/errors/failure-table.js';
import { failureCodeOf } from '../../src/modules/runner/run/failure-cause.js';

const answer = (status: number, code: string, transient = false) =>
  new ControlPlaneError({ status, code, message: code, transient });

it.each([
  ['no answer', answer(0, 'unreachable', true), 'control_plane_unavailable', false],
  ["the server's own fault", answer(500, 'internal_error'), 'control_plane_unavailable', false],
  ['a refusal', answer(422, 'validation_error'), 'validation_error', true],
  ['a fault of the program', new TypeError('x is not a function'), 'internal_error', true],
])('%s ends a run with its code, and counts or not', (_, error, code, counts) => {
  expect(failureCodeOf(error)).toBe(code);
  expect(policyOf(code).counts).toBe(counts);
});

it("takes the system's error of a full disk for disk_full, which uses up no attempt", async () => {
  const code = await writeFile('/dev/full', 'x').catch(failureCodeOf);
  expect([code, policyOf(code!).counts]).toEqual(['disk_full', false]);
});
