import { Button, Modal, NativeSelect, Textarea, TextInput } from '@mantine/core';
import { type ChangeEvent, type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { useCommand, useLive } from '../api/hooks';
import { request } from '../api/request';
import type { CreateTaskBody, Priority, Task, TaskChoices } from '../api/types';
import { Form } from '../parts/form';
import { words } from '../parts/format';
import { Refusal } from '../parts/states';

const BLANK = {
  title: '',
  description: '',
  priority: 'medium',
  baseBranch: '',
  typeKey: 'coding-task',
  agent: '',
  repository: '',
};

type Draft = typeof BLANK;
type Agent = TaskChoices['agents'][number];

const PRIORITIES: Priority[] = ['critical', 'high', 'medium', 'low'];

function bodyOf(draft: Draft, agent: Agent | undefined): CreateTaskBody {
  return {
    title: draft.title.trim(),
    description: draft.description,
    priority: draft.priority as Priority,
    typeKey: draft.typeKey,
    ...(agent && { assigneeId: `agent:${agent.key}` }),
    customFields: {
      ...(draft.baseBranch.trim() && { baseBranch: draft.baseBranch.trim() }),
      ...(agent?.catalog && { [agent.catalog.field]: draft.repository }),
    },
  };
}

interface FieldsProps {
  draft: Draft;
  change: (fields: Partial<Draft>) => void;
  onAdded: (task: Task) => void;
}

function Fields({ draft, change, onAdded }: FieldsProps): ReactNode {
  const { data: { types = [], agents = [] } = {} } = useLive<TaskChoices>('ext/console/choices', 0);
  const { run, pending, error } = useCommand();
  // A registered agent takes only tasks that are assigned to it, so the first is offered.
  const agentKey = draft.agent || agents[0]?.key;
  const agent = agents.find(({ key }) => key === agentKey);
  const bind = (name: keyof Draft): object => ({
    value: draft[name],
    onChange: (event: ChangeEvent<HTMLInputElement>) => change({ [name]: event.target.value }),
  });
  const options = (choices: TaskChoices['types']): { value: string; label: string }[] =>
    choices.map(({ key, displayName }) => ({ value: key, label: displayName }));

  return (
    <Form onSubmit={() => run(() => request<Task>('POST', 'v1/tasks', bodyOf(draft, agent)).then(onAdded))}>
      <TextInput
        label="Title"
        placeholder="What should change?"
        required
        withAsterisk={false}
        maxLength={500}
        data-autofocus
        {...bind('title')}
      />
      <Textarea
        label="Description"
        placeholder="Context, limits, and how to tell that it is done. Markdown works."
        rows={7}
        resize="vertical"
        {...bind('description')}
      />
      <div className="fields">
        <NativeSelect
          label="Priority"
          data={PRIORITIES.map((value) => ({ value, label: words(value) }))}
          {...bind('priority')}
        />
        <TextInput
          label="Base branch"
          placeholder="The default branch"
          autoCapitalize="none"
          {...bind('baseBranch')}
        />
        <NativeSelect label="Type" data={options(types)} {...bind('typeKey')} />
        {agents.length > 0 && (
          <NativeSelect
            label="Agent"
            data={[...options(agents), { value: '-', label: 'Not assigned' }]}
            {...bind('agent')}
            value={agentKey}
          />
        )}
        {agent?.catalog && (
          <NativeSelect
            label="Repository"
            required
            withAsterisk={false}
            data={[{ value: '', label: 'Choose one' }, ...agent.catalog.repositories]}
            {...bind('repository')}
          />
        )}
      </div>
      <Refusal error={error} />
      <div className="row end">
        <Button type="submit" loading={pending}>
          Add task
        </Button>
      </div>
    </Form>
  );
}

/** The draft lives outside the dialog, so closing it by mistake loses nothing. */
export function NewTaskDialog({ opened, onClose }: { opened: boolean; onClose: () => void }): ReactNode {
  const [draft, setDraft] = useState(BLANK);
  const [, navigate] = useLocation();
  const onAdded = ({ publicId }: Task): void => {
    setDraft({ ...draft, title: '', description: '' });
    onClose();
    navigate(`/tasks/${publicId}`);
  };
  return (
    <Modal title="New task" size="lg" opened={opened} onClose={onClose}>
      <Fields draft={draft} change={(fields) => setDraft({ ...draft, ...fields })} onAdded={onAdded} />
    </Modal>
  );
}
