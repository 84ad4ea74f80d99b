import { ActionIcon, Kbd, Menu, Modal, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { EllipsisVertical, Keyboard, Link2, LogOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import { storeSession } from '../api/session';
import { Facts } from '../parts/panel';
import { useShortcuts } from '../parts/shortcuts';
import { Refusal } from '../parts/states';

const SHORTCUTS = {
  'New task': ['n'],
  'Tasks, runners': ['t', 'u'],
  Search: ['/'],
  'Next and previous task': ['j', 'k'],
  'Tabs of a task': ['1', '2', '3', '4'],
  'Approve, reject': ['a', 'r'],
  'Send a form': ['Ctrl', 'Enter'],
  'This list': ['?'],
};

export function MoreMenu({ version }: { version?: string }): ReactNode {
  const [helping, help] = useDisclosure();
  const [link, setLink] = useState<string | null>(null);
  const { run, error } = useCommand();
  const [dismissed, dismiss] = useState<Error | null>(null);
  useShortcuts({ 'shift+?': help.open });

  const makeLink = async (): Promise<void> => {
    const { ticket } = await request<{ ticket: string }>('POST', 'ext/console/links', {});
    setLink(new URL(`#/sign-in/${ticket}`, location.href).href);
  };
  const signOut = async (): Promise<void> => {
    await request('POST', 'ext/console/sign-out', {}).finally(() => storeSession(null));
  };

  return (
    <>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <ActionIcon variant="subtle" color="gray" size="lg" aria-label="More">
            <EllipsisVertical size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<Keyboard size={16} />} onClick={help.open}>
            Keyboard shortcuts
          </Menu.Item>
          <Menu.Item leftSection={<Link2 size={16} />} onClick={() => run(makeLink)}>
            Sign in another browser
          </Menu.Item>
          <Menu.Item leftSection={<LogOut size={16} />} onClick={() => run(signOut)}>
            Sign out
          </Menu.Item>
          <Menu.Label>control-plane-agent {version}</Menu.Label>
        </Menu.Dropdown>
      </Menu>
      <Modal title="Keyboard shortcuts" opened={helping} onClose={help.close}>
        <Facts
          facts={Object.entries(SHORTCUTS).map(([name, keys]) => [
            name,
            keys.map((key) => <Kbd key={key}>{key}</Kbd>),
          ])}
        />
      </Modal>
      <Modal
        title="Sign in another browser"
        opened={link !== null || (error !== null && error !== dismissed)}
        onClose={() => {
          setLink(null);
          dismiss(error);
        }}
      >
        <Refusal error={error} />
        {link && (
          <TextInput
            label="Link"
            description="It works once, within 24 hours, and gives its holder all your rights."
            value={link}
            readOnly
            data-autofocus
            onFocus={(event) => event.target.select()}
          />
        )}
      </Modal>
    </>
  );
}
