import { Button, Modal, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ChangeEvent, ReactNode } from 'react';
import { useCommand } from '../api/hooks';
import { create } from '../api/request';
import { useDraft } from '../api/stored';
import type { CreateTaskBody } from '../api/types';
import { BLANK } from '../tasks/task-draft';
import { TaskForm } from '../tasks/task-form';

const UNSCHEDULED = {
  ...BLANK,
  name: '',
  cron: '',
  timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
};

export function NewSchedule(): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const [draft, setDraft] = useDraft('schedule', UNSCHEDULED);
  const command = useCommand();
  const add = async (task: CreateTaskBody): Promise<void> => {
    const { name, cron, timeZone } = draft;
    await create('ext/schedules', { name: name.trim(), cron, timeZone: timeZone.trim(), task });
    setDraft(UNSCHEDULED);
    close();
  };
  const bind = (name: 'name' | 'cron' | 'timeZone'): object => ({
    required: true,
    withAsterisk: false,
    autoCapitalize: 'none',
    value: draft[name],
    onChange: (event: ChangeEvent<HTMLInputElement>) => setDraft({ ...draft, [name]: event.target.value }),
  });
  return (
    <>
      <Button variant="default" onClick={open}>
        New schedule
      </Button>
      <Modal title="New schedule" size="lg" opened={opened} onClose={close}>
        <TaskForm
          verb="Add schedule"
          draft={draft}
          change={(fields) => setDraft({ ...draft, ...fields })}
          command={command}
          add={add}
        >
          <div className="fields">
            <TextInput label="Name" placeholder="weekly-update" {...bind('name')} />
            <TextInput label="Cron line" placeholder="0 6 * * mon" {...bind('cron')} />
            <TextInput label="Time zone" {...bind('timeZone')} />
          </div>
        </TaskForm>
      </Modal>
    </>
  );
}
