import { CodedError } from '../errors/errors.js';
import type { Mirror } from '../mirror/mirror.js';

/** A repository that a task needs at one revision, beside its copy or inside it. */
export interface Pin {
  readonly kind: 'neighbour' | 'submodule';
  /** Its submodule path, or its catalog key. */
  readonly name: string;
  /** Relative to the task folder. */
  readonly path: string;
  readonly mirror: Mirror;
  /** The mirror has it. */
  readonly commit: string;
  /** A submodule's `ignore` in `.gitmodules`. */
  readonly ignore?: string;
}

export interface Pins {
  readonly pins: readonly Pin[];
  /** Sentences for the prompt and the report. */
  readonly notes: readonly string[];
}

export const NO_PINS: Pins = { pins: [], notes: [] };

export class NeighbourError extends CodedError<
  'neighbour_unknown' | 'pin_unavailable' | 'runner_config_invalid'
> {}

export async function obtainPin(pin: Pin, signal?: AbortSignal): Promise<Pin> {
  if (await pin.mirror.obtain(pin.commit, signal)) return pin;
  throw new NeighbourError(
    'pin_unavailable',
    `invalid reference: ${pin.commit}. ${pin.name} is pinned at a commit that its mirror lacks and that could not be fetched. Push that commit, or check the runner's access to the forge.`,
  );
}
