import { Modal } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { useCommand } from '../api/hooks';
import { create } from '../api/request';
import { useDraft } from '../api/stored';
import type { CreateTaskBody, Task } from '../api/types';
import { BLANK } from './task-draft';
import { TaskForm } from './task-form';

/** The draft and its saving live outside the dialog, so closing it loses nothing and repeats nothing. */
export function NewTaskDialog({ opened, onClose }: { opened: boolean; onClose: () => void }): ReactNode {
  const [draft, setDraft] = useDraft('task', BLANK);
  const command = useCommand();
  const [, navigate] = useLocation();
  const add = async (body: CreateTaskBody): Promise<void> => {
    const { publicId } = await create<Task>('v1/tasks', body);
    setDraft(BLANK);
    onClose();
    navigate(`/tasks/${publicId}`);
  };
  return (
    <Modal title="New task" size="lg" opened={opened} onClose={onClose}>
      <TaskForm
        verb="Add task"
        draft={draft}
        change={(fields) => setDraft({ ...draft, ...fields })}
        command={command}
        add={add}
      />
    </Modal>
  );
}
