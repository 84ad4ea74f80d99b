import { libcCall } from './libc.js';

/** Extended attributes, among them ACLs, as one word with no space or colon. It is empty for none. */
export type Attributes = string;

export interface AttributeCalls {
  read(path: Buffer): Attributes;
  /** Gives the path these attributes and no others. */
  write(path: Buffer, attributes: Attributes): void;
}

/** The kernel's limit for a value, and for a list of names. */
const MOST_BYTES = 65_536;
/** The system sets it by its own policy. */
const LABEL = 'security.selinux';

/** Node has no calls for extended attributes. None of these follows a link at the end of the path. */
export function attributeCalls(): AttributeCalls {
  const buffer = Buffer.alloc(MOST_BYTES);
  const text = (bytes: Buffer): Buffer => Buffer.concat([bytes, Buffer.alloc(1)]);
  const declare = (signature: string) => {
    const call = libcCall(signature);
    return (path: Buffer, ...rest: unknown[]): number => {
      const result = call(text(path), ...rest);
      if (typeof result === 'number') return result;
      if (result === 'ENOTSUP') return 0;
      throw new Error(`The extended attributes of ${path.toString()} cannot be used (${result}).`);
    };
  };
  const list = declare('long llistxattr(const void *, void *, size_t)');
  const get = declare('long lgetxattr(const void *, const void *, void *, size_t)');
  const set = declare('int lsetxattr(const void *, const void *, const void *, size_t, int)');
  const remove = declare('int lremovexattr(const void *, const void *)');
  const namesOf = (path: Buffer): Buffer[] =>
    buffer
      .toString('latin1', 0, list(path, buffer, MOST_BYTES))
      .split('\0')
      .filter((name) => name && name !== LABEL)
      .sort()
      .map((name) => Buffer.from(`${name}\0`, 'latin1'));

  return {
    read: (path) =>
      namesOf(path)
        .map(
          (name) =>
            `${name.toString('hex')}=${buffer.toString('hex', 0, get(path, name, buffer, MOST_BYTES))}`,
        )
        .join(),
    write(path, attributes) {
      for (const name of namesOf(path)) remove(path, name);
      for (const [, name = '', hex = ''] of attributes.matchAll(/(\w+)=(\w*)/g))
        set(path, Buffer.from(name, 'hex'), Buffer.from(hex, 'hex'), hex.length / 2, 0);
    },
  };
}
