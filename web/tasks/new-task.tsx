import { Button, Modal, NativeSelect, Textarea, TextInput } from '@mantine/core';
import { type ChangeEvent, type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { type Command, useCommand, useLive } from '../api/hooks';
import { create } from '../api/request';
import { useDraft } from '../api/stored';
import type { CreateTaskBody, Page, Priority, RepositoryView, Task, TaskChoices } from '../api/types';
import { Form } from '../parts/form';
import { words } from '../parts/format';
import { Refusal } from '../parts/states';
import { BLANK, bodyOf, type Draft, faultsIn, faultsOf } from './task-draft';

const PRIORITIES: Priority[] = ['critical', 'high', 'medium', 'low'];

const TYPE_NOTES: Record<string, string> = {
  'coding-task': 'You review the change, and it is merged when you approve.',
  task: 'Done when the agent has finished, with no review and no merge.',
};

interface FieldsProps {
  draft: Draft;
  change: (fields: Partial<Draft>) => void;
  command: Command;
  add: (body: CreateTaskBody) => Promise<void>;
}

function Fields({ draft, change, command: { run, pending, error }, add }: FieldsProps): ReactNode {
  const { data: { types = [], agents = [] } = {} } = useLive<TaskChoices>('ext/console/choices', 0);
  const [tried, setTried] = useState<Draft | null>(null);
  const faults = { ...(tried === draft && faultsOf(error)), ...(tried && faultsIn(draft)) };
  // A registered agent takes only tasks that are assigned to it, so the first is offered.
  const agentKey = draft.agent || agents[0]?.key;
  const agent = agents.find(({ key }) => key === agentKey);
  const known = useLive<Page<RepositoryView>>('ext/repositories', 0).data?.items ?? [];
  const own = known.filter((repository) => !agent || repository.agents.includes(agent.key));
  const repositories = agent?.catalog?.repositories ?? own.map(({ name }) => name);
  const asksRepository = Boolean(agent?.catalog) || repositories.length > 1;
  const bind = (name: keyof Draft): object => ({
    value: draft[name],
    error: faults[name],
    onChange: (event: ChangeEvent<HTMLInputElement>) => change({ [name]: event.target.value }),
  });
  const options = (choices: TaskChoices['types']): { value: string; label: string }[] =>
    choices.map(({ key, displayName }) => ({ value: key, label: displayName }));
  const submit = (): void => {
    setTried(draft);
    if (Object.keys(faultsIn(draft)).length === 0)
      run(() => add(bodyOf({ ...draft, repository: asksRepository ? draft.repository : '' }, agent)));
  };

  return (
    <Form onSubmit={submit}>
      <TextInput
        label="Title"
        placeholder="What should change?"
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
        {agents.length > 0 && (
          <NativeSelect
            label="Agent"
            data={[...options(agents), { value: '-', label: 'Not assigned' }]}
            {...bind('agent')}
            value={agentKey}
          />
        )}
        {asksRepository && (
          <NativeSelect
            label="Repository"
            required
            withAsterisk={false}
            data={[{ value: '', label: 'Choose one' }, ...repositories]}
            {...bind('repository')}
          />
        )}
      </div>
      <NativeSelect
        label="Type"
        description={TYPE_NOTES[draft.typeKey]}
        data={options(types)}
        {...bind('typeKey')}
      />
      {Object.keys(faultsOf(error)).length === 0 && <Refusal error={error} />}
      <div className="row end">
        <Button type="submit" loading={pending}>
          Add task
        </Button>
      </div>
    </Form>
  );
}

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
      <Fields
        draft={draft}
        change={(fields) => setDraft({ ...draft, ...fields })}
        command={command}
        add={add}
      />
    </Modal>
  );
}
