import type { MemoryPack } from '../../protocol/context.js';
import type { Redactor } from '../../portability/redactor.js';
import type { PlacedInput } from '../briefing/briefing.js';
import { asData } from './markup.js';

const MEMORY_ORDER = ['current', 'relevant_facts', 'related_entities', 'documents'];
const MEMORY_ITEM_CHARS = 600;

export function inputsSection(inputs: readonly PlacedInput[]): string {
  const lines = inputs.map((placed) => {
    const { key, name, type, sourceTask } = placed.input;
    return oneLine(`- ${key}: ${name} (${type}, from ${sourceTask.publicId}): ${whereabouts(placed)}`);
  });
  return asData('task_inputs', lines);
}

export function memorySection(memory: MemoryPack | null, budget: number, redactor: Redactor): string {
  const rank = ({ kind }: { kind: string }): number => [...MEMORY_ORDER, kind].indexOf(kind);
  const sections = (memory?.sections ?? []).toSorted((a, b) => rank(a) - rank(b));
  const lines: string[] = [];
  let left = budget;
  for (const { kind, items } of sections) {
    for (const { title, text, source_path: source } of items ?? []) {
      const item = redactor.text([title, text].filter(Boolean).join(': '), MEMORY_ITEM_CHARS);
      const line = oneLine(`- [${kind}] ${item}${source ? ` (source: ${redactor.text(source, 200)})` : ''}`);
      left -= line.length;
      if (left < 0) return asData('recalled_memory', lines);
      lines.push(line);
    }
  }
  return asData('recalled_memory', lines);
}

function whereabouts({ input, file, problem }: PlacedInput): string {
  if (file) return `the file ${file}`;
  if (problem) return `not downloaded (${problem})`;
  if (input.contentState === 'purged') return 'its content was purged';
  return `a reference only${input.uri ? `, to ${input.uri}` : ''}`;
}

function oneLine(text: string): string {
  return text.replace(/[\r\n\u2028\u2029]+/g, ' ');
}
