import { createRequire } from 'node:module';
import { getSystemErrorName } from 'node:util';
import type Koffi from 'koffi';

/** Answers the call's result, or the name of its error, such as `ENOTSUP`. */
export type LibcCall = (...args: unknown[]) => number | string;

/** Declares a function of the C library that Node has no call for. The library is loaded at the first call. */
export function libcCall(signature: string): LibcCall {
  let call: LibcCall | undefined;
  return (...args) => (call ??= bind(signature))(...args);
}

function bind(signature: string): LibcCall {
  const koffi = createRequire(import.meta.url)('koffi') as typeof Koffi;
  const call = koffi.load(null).func(signature);
  return (...args) => {
    const result = Number(call(...args));
    return result >= 0 ? result : getSystemErrorName(-koffi.errno());
  };
}
