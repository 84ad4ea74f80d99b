import type { ReactNode } from 'react';
import { Virtuoso } from 'react-virtuoso';
import { drawnMargin } from '../parts/long-list';

interface Props<Item> {
  items: Item[];
  children: (item: Item) => ReactNode;
}

export function Roster<Item extends { id: string }>({ items, children }: Props<Item>): ReactNode {
  return (
    <div className="box">
      <Virtuoso
        useWindowScroll
        data={items}
        increaseViewportBy={drawnMargin(items.length)}
        computeItemKey={(_, { id }) => id}
        itemContent={(_, item) => <div className="row roster-row">{children(item)}</div>}
      />
    </div>
  );
}
