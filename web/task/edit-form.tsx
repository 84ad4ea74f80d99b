import { Alert, Button, NativeSelect, Textarea, TextInput } from '@mantine/core';
import { type ChangeEvent, type ReactNode, useState } from 'react';
import { useCommand } from '../api/hooks';
import { useDraft } from '../api/stored';
import type { TaskView } from '../api/types';
import { Form } from '../parts/form';
import { Loading, Refusal } from '../parts/states';
import { PRIORITY_OPTIONS, useChoices } from '../tasks/choices';
import { type Changes, type Clashes, type Field, LABELS, saveEdit, valuesOf } from './task-edit';
import { useStanding } from './task-facts';

const UNCHANGED: Changes = {};

function ClashWarning({ clashes }: { clashes: Clashes }): ReactNode {
  return (
    <Alert color="orange" title="Somebody else has changed this meanwhile">
      {clashes.map(([name, value]) => (
        <p key={name} className="plain">
          <strong>{LABELS[name]}:</strong> {value || 'None'}
        </p>
      ))}
      <p>Nothing was saved. Save again to put yours in its place.</p>
    </Alert>
  );
}

export function EditForm({ view, onDone }: { view: TaskView; onDone: () => void }): ReactNode {
  const { task, state, budget } = view;
  const [changes, setChanges] = useDraft(`edit/${task.id}`, UNCHANGED);
  const [clashes, setClashes] = useState<Clashes>([]);
  const { run, pending, error } = useCommand();
  const agents = [...new Set([...useChoices().agents.map(({ key }) => key), view.agent ?? []].flat())];
  const standing = useStanding(task);
  if (!standing) return <Loading />;
  const saved = valuesOf(view, standing);
  const bind = (name: Field): object => ({
    label: LABELS[name],
    value: changes[name]?.to ?? saved[name],
    onChange: ({ target: { value: to } }: ChangeEvent<HTMLInputElement>) => {
      const from = changes[name]?.from ?? saved[name];
      setChanges({ ...changes, [name]: to === saved[name] ? undefined : { from, to } });
    },
  });
  const close = (): void => {
    setChanges(UNCHANGED);
    onDone();
  };
  const save = async (): Promise<void> => {
    const found = await saveEdit(task.publicId, changes);
    setClashes(found);
    if (found.length === 0) return close();
    const seen = found.map(([name, from]) => [name, { ...changes[name], from }]);
    setChanges({ ...changes, ...(Object.fromEntries(seen) as Changes) });
  };
  const isRunning = state === 'running';
  const isWaiting = state === 'queued' || state === 'blocked';
  // A changed field stays when the task moves on, so that a change that is now refused can be taken back.
  const shows = (name: Field, isOpen: boolean): boolean => isOpen || name in changes;

  return (
    <Form onSubmit={() => (changes === UNCHANGED ? close() : run(save))}>
      {isRunning && (
        <p>While it runs, only its text and priority can change. The agent is told of a new text.</p>
      )}
      <TextInput required withAsterisk={false} maxLength={500} data-autofocus {...bind('title')} />
      <Textarea rows={7} resize="vertical" {...bind('description')} />
      <div className="fields">
        <NativeSelect data={PRIORITY_OPTIONS} {...bind('priority')} />
        {shows('agent', !isRunning && agents.length > 0) && (
          <NativeSelect data={[{ value: '', label: 'Not assigned' }, ...agents]} {...bind('agent')} />
        )}
        {shows('baseBranch', !isRunning && state !== 'review') && (
          <TextInput placeholder="The default branch" autoCapitalize="none" {...bind('baseBranch')} />
        )}
        {shows('usd', !isRunning) && <TextInput type="number" min={0} step="any" {...bind('usd')} />}
        {shows('tokens', !isRunning && budget.caps.tokens !== null) && (
          <TextInput type="number" min={1} {...bind('tokens')} />
        )}
      </div>
      {(shows('after', isWaiting) || shows('start', isWaiting)) && (
        <div className="fields">
          <TextInput placeholder="Their ids" {...bind('after')} />
          <TextInput type="datetime-local" {...bind('start')} />
        </div>
      )}
      {clashes.length > 0 && <ClashWarning clashes={clashes} />}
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
