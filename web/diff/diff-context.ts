import { createContext } from 'react';
import type { LineComments } from '../task/line-comments';
import type { tokensOf } from './syntax';

export interface Commenting extends LineComments {
  /** The anchor of the comment that was just begun, which gets the focus once. */
  begun: string | null;
  begin: (anchor: string | null) => void;
}

/** `commenting` is unset for a reader who cannot send a review. */
export const DiffContext = createContext<{ commenting?: Commenting; colour?: typeof tokensOf }>({});
