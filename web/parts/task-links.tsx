import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';

export function TaskLinks({ ids }: { ids: string[] }): ReactNode {
  return ids.map((id, index) => (
    <Fragment key={id}>
      {index > 0 && ', '}
      <Link to={`/tasks/${encodeURIComponent(id)}`} className="mono task-link">
        {id}
      </Link>
    </Fragment>
  ));
}
