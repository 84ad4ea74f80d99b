import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { words } from '../parts/format';
import { useChoices, useRepositories } from './choices';
import type { Narrowing } from './filters';

interface Props {
  narrowing: Narrowing;
  narrow: (change: Narrowing) => void;
}

/** Each filter appears once there is a choice, or when the address has it. */
export function RoutingFilters({ narrowing, narrow }: Props): ReactNode {
  const repositories = useRepositories().map(({ name }) => name);
  const agents = useChoices().agents.map(({ key }) => key);
  const filters = { repository: repositories.length > 1 ? repositories : [], agent: agents };
  return Object.entries(filters).map(([name, known]) => {
    const value = narrowing[name] ?? '';
    const names = [...new Set([...known, value])].filter(Boolean);
    return (
      names.length > 0 && (
        <NativeSelect
          key={name}
          className="narrowing"
          aria-label={words(name)}
          data={[{ value: '', label: `Any ${name}` }, ...names]}
          value={value}
          onChange={(event) => narrow({ [name]: event.target.value })}
        />
      )
    );
  });
}
