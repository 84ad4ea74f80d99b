import { createContext } from 'react';
import type { Overview } from '../api/types';

export const FrameContext = createContext<{ overview?: Overview; addTask?: () => void }>({});
