import { Injectable } from '@nestjs/common';
import { CodedError } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';
import { Log } from '../logging/log.js';
import { isUrl, urlFault } from '../config/repository-address.js';
import { allFinished } from '../mirror/abortable.js';
import { RemoteAddress } from '../mirror/remote-address.js';
import type { Mirror } from '../mirror/mirror.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { readGitmodules } from './gitmodules.js';
import type { Pinning } from './neighbour-pins.js';
import { NO_PINS, obtainPin, type Pin, type Pins } from './pin.js';

/** Says what fills the submodules of a copy. One that cannot be had stays empty, with a note. */
@Injectable()
export class SubmodulePins {
  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly log: Log,
  ) {}

  /** The addresses are read at `commit`, which must be one that no agent wrote: the daemon will fetch from them. */
  async of(folder: string, { mirror, commit, gitlinks }: Pinning, signal?: AbortSignal): Promise<Pins> {
    if (gitlinks.size === 0) return NO_PINS;
    const pins: Pin[] = [];
    const notes: string[] = [];
    const declared = new Map(
      (await readGitmodules(mirror, commit)).map((submodule) => [submodule.path, submodule]),
    );
    await allFinished(
      [...gitlinks].map(async ([name, pinned]) => {
        const submodule = declared.get(name);
        if (!submodule || submodule.skipped) return;
        try {
          const source = await this.mirrors.open(
            { kind: 'forge', url: await addressOf(submodule.url, mirror) },
            signal,
          );
          pins.push(
            await obtainPin(
              {
                kind: 'submodule',
                name,
                path: `${folder}/${name}`,
                mirror: source,
                commit: pinned,
                ignore: submodule.ignore,
              },
              signal,
            ),
          );
        } catch (err) {
          if (!(err instanceof CodedError) || signal?.aborted) throw err;
          this.log.warn('A submodule could not be filled', { submodule: name, err });
          notes.push(
            `The submodule ${name} is empty, because its pinned commit could not be fetched (${err.code}).`,
          );
        }
      }),
    );
    return { pins, notes };
  }
}

async function addressOf(url: string, parent: Mirror): Promise<string> {
  const [forge] = await parent.anyForges();
  const from = (await forge?.address()) ?? new RemoteAddress(parent.gitDir);
  const resolved = from.resolve(url);
  // A repository on another host must not be able to bring this host's repositories into a copy.
  const isLocal = !isUrl(resolved) || /^file:/i.test(resolved);
  if (urlFault(resolved) || (isLocal && !from.localPath))
    throw new RunFailure('address_refused', 'Its address in .gitmodules may not be used.');
  return resolved;
}
