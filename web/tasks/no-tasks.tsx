import { Button } from '@mantine/core';
import { Inbox, SearchX } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { Link } from 'wouter';
import type { TaskList } from '../api/types';
import { plural } from '../parts/format';
import { Empty } from '../parts/states';
import { FrameContext } from '../shell/frame-context';
import { ALL, type Filter, listAddress, type Narrowing, totalOf } from './filters';

interface Props {
  filter: Filter;
  narrowing: Narrowing;
  list: TaskList;
}

export function NoTasks({ filter, narrowing, list }: Props): ReactNode {
  const { addTask } = use(FrameContext);
  const elsewhere = totalOf(ALL, list);
  if (Object.values(narrowing).some(Boolean))
    return elsewhere > 0 ? (
      <Empty
        icon={SearchX}
        title={`No match under ${filter.label}`}
        action={
          <Link to={listAddress(ALL, narrowing)}>Show {plural(elsewhere, 'matching task')} under All</Link>
        }
      />
    ) : (
      <Empty icon={SearchX} title="No task matches">
        The search looks at ids, branch names, titles and descriptions.
      </Empty>
    );
  if (filter !== ALL) return <Empty icon={Inbox} title={filter.whenEmpty} />;
  return (
    <Empty
      icon={Inbox}
      color="indigo"
      title={filter.whenEmpty}
      action={addTask && <Button onClick={addTask}>Add a task</Button>}
    >
      Describe a change. An agent makes it on a branch of its own, and you review it here.
    </Empty>
  );
}
