import { ActionIcon, Button, Modal } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import { Form } from '../parts/form';
import { Refusal } from '../parts/states';

interface Props {
  name: string;
  path: string;
  effect: string;
}

export function RemoveButton({ name, path, effect }: Props): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const { run, pending, error } = useCommand();
  return (
    <>
      <ActionIcon variant="subtle" color="gray" size="lg" aria-label={`Remove ${name}`} onClick={open}>
        <Trash2 size={16} />
      </ActionIcon>
      <Modal title={`Remove ${name}`} opened={opened} onClose={close}>
        <Form onSubmit={() => run(() => request('POST', `${path}:remove`, {}).then(close))}>
          <p>{effect}</p>
          <Refusal error={error} />
          <div className="row end">
            <Button type="submit" color="red" loading={pending}>
              Remove
            </Button>
          </div>
        </Form>
      </Modal>
    </>
  );
}
