import { useCallback, useState } from 'react';
import { useDraft } from '../api/stored';
import type { ChangedFile } from '../api/types';

export interface Folds {
  isViewed: (file: ChangedFile) => boolean;
  isOpen: (file: ChangedFile) => boolean;
  setViewed: (file: ChangedFile, viewed: boolean) => void;
  setOpen: (file: ChangedFile, open: boolean) => void;
}

const NONE: string[] = [];

/** A mark is for one content, so a file that the agent changes again is no longer viewed. */
const markOf = ({ path, after, mode }: ChangedFile): string => `${after?.slice(0, 12)} ${mode ?? ''} ${path}`;

/** Viewed and generated files are folded, until the reader says otherwise. */
export function useFolds(taskId: string): Folds {
  const [marks, setMarks] = useDraft(`viewed/${taskId}`, NONE);
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const isViewed = useCallback((file: ChangedFile) => marks.includes(markOf(file)), [marks]);
  const isOpen = useCallback(
    (file: ChangedFile) => chosen.get(file.path) ?? !(file.generated || isViewed(file)),
    [chosen, isViewed],
  );
  const setOpen: Folds['setOpen'] = ({ path }, open) => setChosen(new Map(chosen).set(path, open));
  const setViewed: Folds['setViewed'] = (file, viewed) => {
    setMarks([...marks.filter((mark) => mark !== markOf(file)), ...(viewed ? [markOf(file)] : [])]);
    setOpen(file, !viewed);
  };
  return { isViewed, isOpen, setViewed, setOpen };
}
