import { Button, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { useCommand } from '../api/hooks';
import { useCan } from '../api/permissions';
import { create } from '../api/request';
import { useDraft } from '../api/stored';
import { Form } from '../parts/form';
import { Refusal } from '../parts/states';

interface Props {
  taskId: string;
  label: string;
  placeholder: string;
  verb: string;
}

export function CommentForm({ taskId, label, placeholder, verb }: Props): ReactNode {
  const [draft, setDraft] = useDraft<string>(`comment/${taskId}`, '');
  const { run, pending, error } = useCommand();
  if (!useCan('tasks.write')) return null;
  const send = async (): Promise<void> => {
    await create(`v1/tasks/${taskId}/comments`, { body: draft });
    setDraft('');
  };
  return (
    <Form onSubmit={() => run(send)}>
      <Textarea
        aria-label={label}
        placeholder={placeholder}
        required
        readOnly={pending}
        resize="vertical"
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
      />
      <Refusal error={error} />
      {draft && (
        <div className="row end">
          <Button type="submit" variant="default" loading={pending}>
            {verb}
          </Button>
        </div>
      )}
    </Form>
  );
}
