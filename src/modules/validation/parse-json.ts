/** Undefined for what is not JSON. The parser's own message is dropped, because it quotes the text around the fault. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
