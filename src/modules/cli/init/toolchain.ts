import type { Checkout } from './checkout.js';

/** How one language's tools install and check a project. */
export interface Toolchain {
  readonly name: string;
  readonly setup: string;
  /** The files on which the result of `setup` depends; null where it builds the sources too. */
  readonly inputs: readonly string[] | null;
  /** Commands by name. */
  readonly checks: Readonly<Record<string, string>>;
}

/** Null for a checkout that does not use the language. */
export type Detector = (checkout: Checkout) => Toolchain | null | Promise<Toolchain | null>;
