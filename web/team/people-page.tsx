import { Badge } from '@mantine/core';
import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWholeList } from '../api/hooks';
import { useCan, useMe } from '../api/permissions';
import type { User } from '../api/types';
import { words } from '../parts/format';
import { Empty, Loaded } from '../parts/states';
import { NewPerson, RIGHTS } from './new-person';
import { RemoveButton } from './remove-button';
import { Roster } from './roster';

function PersonRow({ id, name, role }: User): ReactNode {
  return (
    <>
      <div className="grow">
        <div className="row wrap">
          <strong>{name}</strong>
          <Badge color="gray" variant="light">
            {words(role)}
          </Badge>
        </div>
        <div className="details dim">{RIGHTS[role]}</div>
      </div>
      {useCan('admin') && (
        <RemoveButton
          name={name}
          path={`ext/users/${id}`}
          effect="Their key, links and sessions end at once. Their tasks and schedules stay."
        />
      )}
    </>
  );
}

export function PeoplePage(): ReactNode {
  const me = useMe();
  return (
    <div className="stack">
      <div className="row wrap">
        <h1 className="grow">People</h1>
        {useCan('admin') && <NewPerson />}
      </div>
      {me && (
        <p className="dim">
          You are signed in as {me.name}, with the role {me.role}.
        </p>
      )}
      <Loaded resource={useWholeList<User>('ext/users', 10_000)} what="the people">
        {(users) => {
          const people = users.filter(({ removedAt }) => !removedAt);
          return people.length > 0 ? (
            <Roster items={people}>{(person) => <PersonRow {...person} />}</Roster>
          ) : (
            <Empty icon={Users} title="There is only the operator">
              Each person gets a key of their own, and their name appears on what they do.
            </Empty>
          );
        }}
      </Loaded>
    </div>
  );
}
