import type { JsonObject } from '../api/types';
import { asObject, asObjects, asText } from '../parts/loose';

export interface Message {
  kind: 'message';
  from: 'Agent' | 'User';
  text: string;
}

export interface ToolCall {
  kind: 'tool';
  tool: string;
  input: string;
  output: string | null;
  failed: boolean;
}

export type TranscriptRow = Message | ToolCall;

/** The entries of an `agent-transcript/1`, with each result joined to its call. */
export function transcriptRows(content: JsonObject): TranscriptRow[] {
  const rows: TranscriptRow[] = [];
  const calls = new Map<unknown, ToolCall>();
  const addCall = ({ call, tool, input }: JsonObject): ToolCall => {
    const row: ToolCall = {
      kind: 'tool',
      tool: asText(tool) ?? 'Tool',
      input: asText(input) ?? '',
      output: null,
      failed: false,
    };
    calls.set(call, row);
    rows.push(row);
    return row;
  };
  for (const entry of asObjects(content.entries)) {
    if (entry.kind === 'tool_call') addCall(entry);
    else if (entry.kind === 'tool_result') {
      const row = calls.get(entry.call) ?? addCall(entry);
      row.output = entry.withheld ? 'The runner does not record results.' : asText(entry.output);
      row.failed = entry.isError === true;
    } else
      rows.push({
        kind: 'message',
        from: entry.kind === 'user' ? 'User' : 'Agent',
        text: asText(entry.text) ?? '',
      });
  }
  const final = asText(asObject(content.final).text);
  const last = rows.at(-1);
  if (final && (last?.kind !== 'message' || last.text.trim() !== final.trim())) {
    rows.push({ kind: 'message', from: 'Agent', text: final });
  }
  return rows;
}

export const searchedText = (row: TranscriptRow): string =>
  (row.kind === 'message' ? row.text : `${row.tool}\n${row.input}\n${row.output ?? ''}`).toLowerCase();

/** A call's input on one line: the first text in it, when it is JSON. */
export function gistOf(input: string): string {
  const value = /"(?:command|cmd|file_path|path|pattern|query|url)": ?"((?:[^"\\]|\\.)*)/.exec(input)?.[1];
  const unescaped = value?.replace(/\\(.)/g, (_, sign: string) => ('nrt'.includes(sign) ? ' ' : sign));
  return (unescaped ?? input).slice(0, 200);
}
