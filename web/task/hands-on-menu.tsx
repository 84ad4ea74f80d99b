import { ActionIcon, Menu, Modal } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Ellipsis, Pencil, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskView } from '../api/types';
import { EditForm } from './edit-form';

/** What a person does in the agent's place. */
export function HandsOnMenu({ view, onSubmit }: { view: TaskView; onSubmit: () => void }): ReactNode {
  const [editing, edit] = useDisclosure();
  return (
    <>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <ActionIcon
            className="hands-on"
            variant="default"
            size={36}
            title="Edit or submit"
            aria-label="Edit or submit"
          >
            <Ellipsis size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<Pencil size={16} />} onClick={edit.open}>
            Edit
          </Menu.Item>
          {view.state !== 'running' && (
            <Menu.Item leftSection={<Upload size={16} />} onClick={onSubmit}>
              Submit the branch
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
      <Modal title="Edit the task" size="lg" opened={editing} onClose={edit.close}>
        <EditForm view={view} onDone={edit.close} />
      </Modal>
    </>
  );
}
