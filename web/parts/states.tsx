import { Alert, Button, EmptyState, Skeleton } from '@mantine/core';
import { type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Resource } from '../api/hooks';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
  color?: string;
}

export function Empty({ icon: Icon, title, children, action, color = 'gray' }: EmptyProps): ReactNode {
  return (
    <EmptyState
      className="empty"
      variant="light"
      color={color}
      icon={<Icon />}
      title={title}
      description={children}
    >
      {action && <EmptyState.Actions>{action}</EmptyState.Actions>}
    </EmptyState>
  );
}

export function Failure({
  title,
  error,
  retry,
}: {
  title: string;
  error: Error;
  retry?: () => void;
}): ReactNode {
  const action = retry && (
    <Button variant="default" onClick={retry}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon={TriangleAlert} color="red" title={title} action={action}>
        {error.message}
      </Empty>
    </div>
  );
}

export function Refusal({ error }: { error: Error | null }): ReactNode {
  return error && <Alert color="red">{error.message}</Alert>;
}

export function Loading(): ReactNode {
  return (
    <div className="loading stack" role="status" aria-label="Loading">
      <Skeleton height={18} width="40%" />
      <Skeleton height={18} />
      <Skeleton height={18} width="75%" />
    </div>
  );
}

interface LoadedProps<Data> {
  resource: Resource<Data>;
  /** Finishes "Cannot show …". */
  what: string;
  children: (data: Data) => ReactNode;
}

/** What was read before stays on show when a later read fails; the frame tells of a lost connection. */
export function Loaded<Data>({ resource, what, children }: LoadedProps<Data>): ReactNode {
  const { data, error, mutate } = resource;
  if (data !== undefined) return children(data);
  if (error) return <Failure title={`Cannot show ${what}`} error={error} retry={() => void mutate()} />;
  return <Loading />;
}
