import { Button, NativeSelect, Textarea, TextInput } from '@mantine/core';
import { type ChangeEvent, type ReactNode, useState } from 'react';
import type { Command } from '../api/hooks';
import type { CreateTaskBody } from '../api/types';
import { Form } from '../parts/form';
import { Refusal } from '../parts/states';
import { optionsOf, PRIORITY_OPTIONS, useChoices, useRepositories } from './choices';
import { bodyOf, type Draft, faultsIn, faultsOf } from './task-draft';

const TYPE_NOTES: Record<string, string> = {
  'coding-task': 'You review the change, and it is merged when you approve.',
  task: 'Done when the agent has finished, with no review and no merge.',
};

interface Props {
  verb: string;
  /** Further fields. */
  children?: ReactNode;
  draft: Draft;
  change: (fields: Partial<Draft>) => void;
  command: Command;
  add: (body: CreateTaskBody) => Promise<void>;
}

export function TaskForm({ verb, draft, change, command, add, children }: Props): ReactNode {
  const { run, pending, error } = command;
  const { types, agents } = useChoices();
  const [tried, setTried] = useState<Draft | null>(null);
  const faults = { ...(tried === draft && faultsOf(error)), ...(tried && faultsIn(draft)) };
  // A registered agent takes only tasks that are assigned to it, so the first is offered.
  const agentKey = draft.agent || agents[0]?.key;
  const agent = agents.find(({ key }) => key === agentKey);
  const known = useRepositories();
  const own = known.filter((repository) => !agent || repository.agents.includes(agent.key));
  const repositories = agent?.catalog?.repositories ?? own.map(({ name }) => name);
  const asksRepository = Boolean(agent?.catalog) || repositories.length > 1;
  const bind = (name: keyof Draft): object => ({
    value: draft[name],
    error: faults[name],
    onChange: (event: ChangeEvent<HTMLInputElement>) => change({ [name]: event.target.value }),
  });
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
        <NativeSelect label="Priority" data={PRIORITY_OPTIONS} {...bind('priority')} />
        <TextInput
          label="Base branch"
          placeholder="The default branch"
          autoCapitalize="none"
          {...bind('baseBranch')}
        />
        {agents.length > 0 && (
          <NativeSelect
            label="Agent"
            data={[...optionsOf(agents), { value: '-', label: 'Not assigned' }]}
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
        data={optionsOf(types)}
        {...bind('typeKey')}
      />
      {children}
      {Object.keys(faultsOf(error)).length === 0 && <Refusal error={error} />}
      <div className="row end">
        <Button type="submit" loading={pending}>
          {verb}
        </Button>
      </div>
    </Form>
  );
}
