/** The text of a list of content blocks, as MCP and the model APIs give a tool's result. Other values stay as they are. */
export function contentText(content: unknown): unknown {
  if (!Array.isArray(content)) return content;
  const blocks = content as ({ type?: string; text?: string } | null)[];
  return blocks.map((block) => block?.text ?? `[${block?.type}]`).join('\n');
}
