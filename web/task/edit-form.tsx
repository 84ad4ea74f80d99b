import { Button, NativeSelect, Textarea, TextInput } from '@mantine/core';
import type { ChangeEvent, ReactNode } from 'react';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import { useDraft } from '../api/stored';
import type { TaskView } from '../api/types';
import { Form } from '../parts/form';
import { Loading, Refusal } from '../parts/states';
import { PRIORITIES, useChoices } from '../tasks/choices';
import { editOf, type Values, valuesOf } from './task-edit';
import { useStanding } from './task-facts';

const UNCHANGED: Partial<Values> = {};

export function EditForm({ view, onDone }: { view: TaskView; onDone: () => void }): ReactNode {
  const { task, state, budget } = view;
  const [changes, setChanges] = useDraft(`edit/${task.id}`, UNCHANGED);
  const { run, pending, error } = useCommand();
  const agents = [...new Set([...useChoices().agents.map(({ key }) => key), view.agent ?? []].flat())];
  const standing = useStanding(task);
  if (!standing) return <Loading />;
  const saved = valuesOf(view, standing);
  const bind = (name: keyof Values): object => ({
    value: changes[name] ?? saved[name],
    onChange: ({ target: { value } }: ChangeEvent<HTMLInputElement>) =>
      setChanges({ ...changes, [name]: value === saved[name] ? undefined : value }),
  });
  const close = (): void => {
    setChanges(UNCHANGED);
    onDone();
  };
  const save = (): Promise<void> => request('POST', `ext/tasks/${task.id}:edit`, editOf(changes)).then(close);
  const isRunning = state === 'running';

  return (
    <Form onSubmit={() => (changes === UNCHANGED ? close() : run(save))}>
      {isRunning && (
        <p>While it runs, only its text and priority can change. The agent is told of a new text.</p>
      )}
      <TextInput
        label="Title"
        required
        withAsterisk={false}
        maxLength={500}
        data-autofocus
        {...bind('title')}
      />
      <Textarea label="Description" rows={7} resize="vertical" {...bind('description')} />
      <div className="fields">
        <NativeSelect label="Priority" data={PRIORITIES} {...bind('priority')} />
        {!isRunning && (
          <>
            {agents.length > 0 && (
              <NativeSelect
                label="Agent"
                data={[{ value: '', label: 'Not assigned' }, ...agents]}
                {...bind('agent')}
              />
            )}
            {state !== 'review' && (
              <TextInput
                label="Base branch"
                placeholder="The default branch"
                autoCapitalize="none"
                {...bind('baseBranch')}
              />
            )}
            <TextInput label="Budget in dollars" type="number" min={0} step="any" {...bind('usd')} />
            {budget.caps.tokens !== null && (
              <TextInput label="Budget in tokens" type="number" min={1} {...bind('tokens')} />
            )}
          </>
        )}
      </div>
      {(state === 'queued' || state === 'blocked') && (
        <div className="fields">
          <TextInput label="After these tasks" placeholder="Their ids" {...bind('after')} />
          <TextInput label="Not before" type="datetime-local" {...bind('start')} />
        </div>
      )}
      <Refusal error={error} />
      <div className="row end">
        <Button variant="default" onClick={close}>
          Discard
        </Button>
        <Button type="submit" loading={pending}>
          Save
        </Button>
      </div>
    </Form>
  );
}
