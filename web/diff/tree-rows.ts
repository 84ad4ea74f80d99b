export interface TreeRow {
  /** A folder's ends in a slash. */
  path: string;
  name: string;
  depth: number;
  /** A file's place in the diff. */
  index?: number;
}

function rowsUnder(folder: string, files: [path: string, index: number][], depth: number): TreeRow[] {
  const entries = new Map<string, typeof files>();
  for (const file of files) {
    const name = /^[^/]*\/?/.exec(file[0].slice(folder.length))?.[0] ?? '';
    if (!entries.get(name)?.push(file)) entries.set(name, [file]);
  }
  return [...entries].flatMap(([name, inside]): TreeRow[] => {
    const path = folder + name;
    if (!name.endsWith('/')) return [{ path, name, depth, index: inside[0]?.[1] }];
    const rows = rowsUnder(path, inside, depth + 1);
    const [only, other] = rows.filter((row) => row.depth === depth + 1);
    // A folder that holds nothing but another shares its row.
    if (!only || other || only.index !== undefined) return [{ path, name, depth }, ...rows];
    return rows.map((row) => ({
      ...row,
      depth: row.depth - 1,
      ...(row === only && { name: name + row.name }),
    }));
  });
}

export const treeRows = (paths: string[]): TreeRow[] =>
  rowsUnder(
    '',
    paths.map((path, index) => [path, index]),
    0,
  );
