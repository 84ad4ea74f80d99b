import { CodedError } from '../../errors/errors.js';
import { ALLOW_FILE } from './exemptions.js';
import type { Finding } from './findings.js';

const MOST_NAMED = 8;

/** In order of gravity. The gravest kind found gives the hold its code. */
const KINDS = {
  secret: { code: 'secret_detected', fix: 'Take the secret out, or delete the file and ignore it.' },
  host_link: {
    code: 'host_path_link',
    fix: 'Delete the link, or make it relative and inside the repository.',
  },
  oversized: { code: 'file_too_large', fix: 'Delete the large file and ignore it, or store it with LFS.' },
} as const;

export type GateCode = (typeof KINDS)[Finding['kind']]['code'];

/** The hold for a push with findings. Its message names files and fixes, for a person and for the next attempt. */
export function holdFor(findings: readonly Finding[]): CodedError<GateCode> {
  const kinds = Object.entries(KINDS)
    .filter(([kind]) => findings.some((finding) => finding.kind === kind))
    .map(([, kind]) => kind);
  const named = findings.slice(0, MOST_NAMED).map(describe);
  const more = findings.length > MOST_NAMED ? [`and ${findings.length - MOST_NAMED} more`] : [];
  const sentences = [
    `Nothing was pushed: ${[...named, ...more].join('; ')}.`,
    ...kinds.map(({ fix }) => fix),
    `A person can allow a false match by listing the file in ${ALLOW_FILE} on the base branch.`,
  ];
  return new CodedError(kinds[0]?.code ?? 'secret_detected', sentences.join(' '));
}

function describe({ kind, commit, path, line, what }: Finding): string {
  const inCommit = `commit ${commit.slice(0, 12)}`;
  if (path === null) return `the message of ${inCommit} has ${what}`;
  const file = JSON.stringify(path.length > 120 ? `…${path.slice(-120)}` : path);
  return `${file} ${kind === 'secret' ? 'has' : 'is'} ${what} (${line ? `line ${line}, ` : ''}${inCommit})`;
}
