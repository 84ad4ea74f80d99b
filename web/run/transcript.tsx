import { Alert, TextInput } from '@mantine/core';
import { useSet } from '@mantine/hooks';
import { Bot, ChevronRight, MessagesSquare, Search, User } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import { useFixed } from '../api/hooks';
import type { Artifact, JsonObject, RunView } from '../api/types';
import { count, plural } from '../parts/format';
import { drawnMargin } from '../parts/long-list';
import { asNumber, asObject } from '../parts/loose';
import { Markdown } from '../parts/markdown';
import { Empty, Loaded } from '../parts/states';
import {
  gistOf,
  type Message,
  searchedText,
  type ToolCall,
  type TranscriptRow,
  transcriptRows,
} from './transcript-rows';

function MessageEntry({ from, text }: Message): ReactNode {
  const Icon = from === 'Agent' ? Bot : User;
  return (
    <div className="entry message">
      <Icon size={16} role="img" aria-label={from} />
      <Markdown text={text} />
    </div>
  );
}

function CallEntry({ call, open, toggle }: { call: ToolCall; open: boolean; toggle: () => void }): ReactNode {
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
          <pre>{call.output ?? 'No output.'}</pre>
        </div>
      )}
    </div>
  );
}

function Entries({ content }: { content: JsonObject }): ReactNode {
  const rows = useMemo(() => transcriptRows(content), [content]);
  const [typed, setTyped] = useState('');
  const search = useDeferredValue(typed.trim().toLowerCase());
  const shown = useMemo(
    () => (search ? rows.filter((row) => searchedText(row).includes(search)) : rows),
    [rows, search],
  );
  const opened = useSet<TranscriptRow>();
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
            itemContent={(_, row) =>
              row.kind === 'message' ? (
                <MessageEntry {...row} />
              ) : (
                <CallEntry
                  call={row}
                  open={opened.has(row)}
                  toggle={() => (opened.has(row) ? opened.delete(row) : opened.add(row))}
                />
              )
            }
          />
        </div>
      )}
    </section>
  );
}

function StoredTranscript({ id }: { id: string }): ReactNode {
  return (
    <Loaded resource={useFixed<Artifact>(`v1/artifacts/${id}`)} what="the transcript">
      {({ content }) =>
        content ? (
          <Entries content={content} />
        ) : (
          <Empty icon={MessagesSquare} title="The transcript is no longer kept">
            The server deletes it after <code>CONTROL_PLANE_KEEP_DAYS</code>.
          </Empty>
        )
      }
    </Loaded>
  );
}

export function Transcript({ view: { run, artifacts } }: { view: RunView }): ReactNode {
  const transcripts = artifacts.filter(({ type }) => type === 'transcript');
  if (transcripts.length === 0) {
    return (
      <Empty icon={MessagesSquare} title="No transcript">
        {run.status === 'running'
          ? 'It comes when the agent has finished. Activity shows its tool calls now.'
          : 'This attempt left none.'}
      </Empty>
    );
  }
  return (
    <div className="stack">
      {transcripts.map(({ id }) => (
        <StoredTranscript key={id} id={id} />
      ))}
    </div>
  );
}
