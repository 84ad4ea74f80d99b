import { useState } from 'react';
import { fileText } from '../../src/modules/protocol/file-text';
import { request } from '../api/request';
import type { FileContent, ChangedFile, Diff } from '../api/types';
import { type Context, type DiffRow, diffRows, hasMixedEndings } from './diff-rows';

export interface ShownFile {
  file: ChangedFile;
  context?: Context;
  rows: DiffRow[];
  mixedEndings: boolean;
}

/** Reads what the diff left out. */
export interface FileLoader {
  blobPath: (id: string) => string;
  showPatch: (shown: ShownFile) => Promise<void>;
  showContext: (shown: ShownFile, gap: number, lines: number) => Promise<void>;
}

function show(file: ChangedFile, context?: Context): ShownFile {
  const rows = diffRows(file, context);
  return { file, context, rows, mixedEndings: hasMixedEndings(rows) };
}

export const bytesOf = ({ base64 }: FileContent): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

async function readLines(path: string): Promise<string[]> {
  const text = fileText(bytesOf(await request<FileContent>('GET', path)));
  return text.replace(/\n$/, '').split('\n');
}

/** `source` is the diff's own address. */
export function useFiles(source: string, { files, base }: Diff): [ShownFile[], FileLoader] {
  const [shown, setShown] = useState(() => files.map((file) => show(file)));
  const change = (path: string, make: (now: ShownFile) => ShownFile): void =>
    setShown((all) => all.map((each) => (each.file.path === path ? make(each) : each)));
  const blobPath = (id: string | null): string => `${source}/blob?object=${id}`;

  const showPatch: FileLoader['showPatch'] = async ({ file }) => {
    const query = new URLSearchParams({ base, path: file.path, ...(file.from && { from: file.from }) });
    const { patch } = await request<{ patch: string }>('GET', `${source}/patch?${query}`);
    change(file.path, () => show({ ...file, patch, leftOut: null }));
  };
  const showContext: FileLoader['showContext'] = async ({ file, context }, gap, more) => {
    const lines = context?.lines ?? (await readLines(blobPath(file.after)));
    change(file.path, ({ context: now }) =>
      show(file, { lines, shown: { ...now?.shown, [gap]: (now?.shown[gap] ?? 0) + more } }),
    );
  };
  return [shown, { blobPath, showPatch, showContext }];
}
