import { MessagesSquare } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { useFixed } from '../api/hooks';
import type { Artifact, Conversation, RunView } from '../api/types';
import { Empty, Loaded } from '../parts/states';
import { useStayAtEnd } from '../parts/stay-at-end';
import { Entries } from './entries';
import { Steps } from './steps';
import { useConversation } from './use-run';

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

function LiveEntries({ view, entries }: { view: RunView; entries: Conversation['items'] }): ReactNode {
  // Some agents give their last word only as the summary.
  const text = entries.at(-1)?.kind === 'assistant' ? null : view.summary;
  const content = useMemo(() => ({ entries, final: { text } }), [entries, text]);
  return <Entries content={content} live={view.run.status === 'running'} />;
}

/** `stored` stands in for a runner that sends no conversation. */
function LiveTranscript({ view, stored }: { view: RunView; stored: ReactNode[] }): ReactNode {
  const isRunning = view.run.status === 'running';
  useStayAtEnd(isRunning);
  return (
    <Loaded resource={useConversation(view.run)} what="the conversation">
      {({ items }) => {
        if (items.length > 0) return <LiveEntries view={view} entries={items} />;
        if (stored.length > 0) return stored;
        return (
          <Empty icon={MessagesSquare} title={isRunning ? 'Waiting for the first message' : 'No transcript'}>
            {isRunning ? 'Messages and tool results appear here as they happen.' : 'This attempt left none.'}
          </Empty>
        );
      }}
    </Loaded>
  );
}

export function Transcript({ view }: { view: RunView }): ReactNode {
  const isRunning = view.run.status === 'running';
  // Whoever has watched the run keeps their place in it when it ends.
  const [watched] = useState(isRunning);
  const stored = view.artifacts
    .filter(({ type }) => type === 'transcript')
    .map(({ id }) => <StoredTranscript key={id} id={id} />);
  return (
    <div className="stack">
      {isRunning && <Steps view={view} />}
      {watched || stored.length === 0 ? <LiveTranscript view={view} stored={stored} /> : stored}
    </div>
  );
}
