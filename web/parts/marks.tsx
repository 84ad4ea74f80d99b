import { Badge } from '@mantine/core';
import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Eye,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Outcome, TaskState } from '../api/types';
import { count } from './format';

type Mark = TaskState | Outcome;

export const MARKS: Record<Mark, { label: string; color: string; icon: LucideIcon }> = {
  review: { label: 'Needs review', color: 'violet', icon: Eye },
  blocked: { label: 'Blocked', color: 'orange', icon: CircleAlert },
  running: { label: 'Running', color: 'blue', icon: LoaderCircle },
  queued: { label: 'Queued', color: 'gray', icon: CircleDashed },
  done: { label: 'Done', color: 'teal', icon: CircleCheck },
  cancelled: { label: 'Cancelled', color: 'gray', icon: Ban },
  succeeded: { label: 'Succeeded', color: 'teal', icon: CircleCheck },
  failed: { label: 'Failed', color: 'red', icon: CircleX },
  suspended: { label: 'Suspended', color: 'gray', icon: CirclePause },
};

export function MarkIcon({
  mark,
  size = 16,
  label = MARKS[mark].label,
}: {
  mark: Mark;
  size?: number;
  label?: string;
}): ReactNode {
  const { icon: Icon, color } = MARKS[mark];
  return <Icon size={size} className={`mark ${color} ${mark}`} role="img" aria-label={label} />;
}

export function MarkBadge({ mark }: { mark: Mark }): ReactNode {
  const { icon: Icon, color, label } = MARKS[mark];
  return (
    <Badge
      variant="light"
      color={color}
      size="lg"
      leftSection={<Icon size={14} className={`mark ${mark}`} />}
    >
      {label}
    </Badge>
  );
}

export function LineCounts({ additions, deletions }: { additions: number; deletions: number }): ReactNode {
  return (
    <span className="line-counts">
      <span className="teal">+{count(additions)}</span> <span className="red">−{count(deletions)}</span>
    </span>
  );
}
