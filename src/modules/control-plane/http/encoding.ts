import { ControlPlaneError } from '../errors.js';

const LARGEST_BODY = 1 << 20;

type QueryValue = string | number | boolean | null | undefined;

/** A tag for paths that keeps each inserted value inside its own segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  if (values.some((value) => /^\.{0,2}$/.test(value))) {
    throw new ControlPlaneError({
      status: 404,
      code: 'not_found',
      message: 'An id cannot be empty or only dots.',
    });
  }
  // A skill is named `name@version`.
  return String.raw(
    parts,
    ...values.map((value) => encodeURIComponent(storable(value)).replaceAll('%40', '@')),
  );
}

/** Leaves out what is unset, and repeats the name for each item of a list. */
export function encodeQuery(query: object = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, values] of Object.entries(query as Record<string, QueryValue | QueryValue[]>)) {
    for (const value of [values].flat()) if (value != null) parameters.append(name, storable(String(value)));
  }
  return parameters.size > 0 ? `?${parameters.toString()}` : '';
}

/** JSON without the NULs and halves of surrogate pairs that the server's database cannot store. */
export function encodeBody(body: unknown): string {
  const json = JSON.stringify(body).replace(/\\(?:\\|u0000|ud[89a-f][\da-f]{2})/g, (escape) =>
    escape === '\\\\' ? escape : '\uFFFD',
  );
  const size = Buffer.byteLength(json);
  if (size > LARGEST_BODY) throw tooLarge(size, LARGEST_BODY);
  return json;
}

export function tooLarge(size: number, limit: number): ControlPlaneError {
  const message = `The request has ${size} bytes, and the Control Plane takes at most ${limit}.`;
  return new ControlPlaneError({ status: 413, code: 'request_too_large', message });
}

function storable(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, '\uFFFD');
}
