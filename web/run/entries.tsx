import { Alert, TextInput } from '@mantine/core';
import { useSet } from '@mantine/hooks';
import { Bot, ChevronRight, Search, User } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { JsonObject } from '../api/types';
import { count, plural } from '../parts/format';
import { drawnMargin } from '../parts/long-list';
import { asNumber, asObject } from '../parts/loose';
import { Markdown } from '../parts/markdown';
import { gistOf, type Message, searchedText, type ToolCall, transcriptRows } from './transcript-rows';

function MessageEntry({ from, text }: Message): ReactNode {
  const Icon = from === 'Agent' ? Bot : User;
  return (
    <div className="entry message">
      <Icon size={16} role="img" aria-label={from} />
      <Markdown text={text} />
    </div>
  );
}

interface CallProps {
  call: ToolCall;
  live: boolean;
  open: boolean;
  toggle: () => void;
}

function CallEntry({ call, live, open, toggle }: CallProps): ReactNode {
  return (
    <div className="entry">
      <button
        type="button"
        className={`line ${call.failed ? 'failed' : ''}`}
        aria-expanded={open}
        onClick={toggle}
      >
        <ChevronRight size={16} className="chevron" />
        <strong>{call.tool}</strong>
        <span className="mono dim grow cut">{gistOf(call.input)}</span>
        {call.failed && <span>Failed</span>}
      </button>
      {open && (
        <div className="call">
          <pre>{call.input}</pre>
          <pre>{call.output ?? (live ? 'No output yet.' : 'No output.')}</pre>
        </div>
      )}
    </div>
  );
}

export function Entries({ content, live = false }: { content: JsonObject; live?: boolean }): ReactNode {
  const rows = useMemo(() => transcriptRows(content), [content]);
  const [typed, setTyped] = useState('');
  const search = useDeferredValue(typed.trim().toLowerCase());
  const shown = useMemo(
    () => [...rows.entries()].filter(([, row]) => !search || searchedText(row).includes(search)),
    [rows, search],
  );
  // By place, since the rows of a live conversation are made anew as it grows.
  const opened = useSet<number>();
  const dropped = asNumber(asObject(content.stats).droppedEntries);
  if (content.withheld)
    return (
      <Alert color="orange">The runner withheld this transcript: it could not be cleared of secrets.</Alert>
    );

  return (
    <section className="stack" aria-label="Transcript">
      <div className="row wrap">
        <span className="dim grow">
          {search && `${count(shown.length)} of `}
          {plural(rows.length, 'step')}
          {dropped ? `; ${count(dropped)} more did not fit the size limit` : null}
        </span>
        <TextInput
          className="search"
          type="search"
          aria-label="Search the transcript"
          placeholder="Search"
          leftSection={<Search size={15} />}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </div>
      {shown.length > 0 && (
        <div className="box">
          <Virtuoso
            useWindowScroll
            data={shown}
            increaseViewportBy={drawnMargin(shown.length)}
            itemContent={(_, [place, row]) =>
              row.kind === 'message' ? (
                <MessageEntry {...row} />
              ) : (
                <CallEntry
                  call={row}
                  live={live}
                  open={opened.has(place)}
                  toggle={() => (opened.has(place) ? opened.delete(place) : opened.add(place))}
                />
              )
            }
          />
        </div>
      )}
    </section>
  );
}
