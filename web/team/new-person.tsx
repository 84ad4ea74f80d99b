import { Button, Modal, NativeSelect, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { ROLES } from '../../src/modules/protocol/team';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import type { AddedUser, Role } from '../api/types';
import { CopyField } from '../parts/copy-button';
import { Form } from '../parts/form';
import { words } from '../parts/format';
import { Refusal } from '../parts/states';
import { throughProxy } from '../shell/address';

export const RIGHTS: Record<Role, string> = {
  admin: 'Does all that a member does, and manages people and agents.',
  member: 'Adds, steers and reviews tasks, and so can run code on a runner.',
  viewer: 'Reads tasks, runs and diffs.',
};

function PersonForm({ onAdded }: { onAdded: (added: AddedUser) => void }): ReactNode {
  const [name, setName] = useState('');
  const [role, setRole] = useState<Role>('member');
  const { run, pending, error } = useCommand();
  const add = (): Promise<void> =>
    request<AddedUser>('POST', 'ext/users', { name: name.trim(), role }).then(onAdded);
  return (
    <Form onSubmit={() => run(add)}>
      <TextInput
        label="Name"
        required
        withAsterisk={false}
        maxLength={64}
        data-autofocus
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <NativeSelect
        label="Role"
        description={RIGHTS[role]}
        data={ROLES.map((value) => ({ value, label: words(value) }))}
        value={role}
        onChange={(event) => setRole(event.target.value as Role)}
      />
      <Refusal error={error} />
      <div className="row end">
        <Button type="submit" loading={pending}>
          Add person
        </Button>
      </div>
    </Form>
  );
}

export function NewPerson(): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const [added, setAdded] = useState<AddedUser | null>(null);
  return (
    <>
      <Button variant="default" onClick={open}>
        New person
      </Button>
      {/* A stray click must not lose a key that is shown once. */}
      <Modal
        title="New person"
        opened={opened}
        onClose={close}
        closeOnClickOutside={!added}
        onExitTransitionEnd={() => setAdded(null)}
      >
        {added ? (
          <div className="stack">
            <p>Pass these to {added.user.name}. They are shown only now.</p>
            <CopyField
              label="Link"
              description="It signs them in once, within 24 hours."
              text={throughProxy(added.link)}
            />
            <CopyField label="Key" description="For cpa login, and to sign in again." text={added.apiKey} />
          </div>
        ) : (
          <PersonForm onAdded={setAdded} />
        )}
      </Modal>
    </>
  );
}
