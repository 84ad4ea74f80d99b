import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

/** A notice above a task's tabs. */
export interface Said {
  color: string;
  icon: LucideIcon;
  title: string;
  body?: ReactNode;
}
