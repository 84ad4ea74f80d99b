import { ActionIcon, Kbd, Menu, Modal } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { EllipsisVertical, Keyboard, Link2, LogOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import { storeSession } from '../api/session';
import { forgetDrafts } from '../api/stored';
import { CopyField } from '../parts/copy-button';
import { Facts } from '../parts/panel';
import { useShortcuts } from '../parts/shortcuts';
import { Refusal } from '../parts/states';
import { throughProxy } from './address';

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

async function signInLink(): Promise<string> {
  return throughProxy((await request<{ link: string }>('POST', 'ext/console/links', {})).link);
}

async function signOut(): Promise<void> {
  await request('POST', 'ext/console/sign-out', {}, { seconds: 8 }).catch((error: Error) => {
    throw new Error(`You are still signed in. ${error.message}`);
  });
  forgetDrafts();
  storeSession(null);
}

export function MoreMenu({ version }: { version?: string }): ReactNode {
  const [helping, help] = useDisclosure();
  const [link, setLink] = useState<string | null>(null);
  const { run, error } = useCommand();
  const [dismissed, dismiss] = useState<Error | null>(null);
  useShortcuts({ 'shift+?': help.open });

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
          <Menu.Item leftSection={<Link2 size={16} />} onClick={() => run(() => signInLink().then(setLink))}>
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
        title="That did not work"
        opened={error !== null && error !== dismissed}
        onClose={() => dismiss(error)}
      >
        <Refusal error={error} />
      </Modal>
      <Modal title="Sign in another browser" opened={link !== null} onClose={() => setLink(null)}>
        <CopyField
          label="Link"
          description="It works once, within 24 hours, and gives its holder all your rights."
          text={link ?? ''}
        />
      </Modal>
    </>
  );
}
