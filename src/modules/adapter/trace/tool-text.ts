const SUMMARY_FIELDS = 'command cmd file_path filePath path pattern query url prompt skill'.split(' ');

/** A tool's input or output as text: an object becomes indented JSON with sorted keys. */
export function toolText(value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    return JSON.stringify(value, sortKeys, 2) ?? '';
  } catch {
    return '[a value that is circular or nested too deeply]';
  }
}

/** The field that says most about a call, if its input has one. */
export function leadingField(input: unknown): string | undefined {
  const fields = Object(input) as Record<string, unknown>;
  return SUMMARY_FIELDS.map((name) => fields[name]).find(
    (value): value is string => typeof value === 'string' && value !== '',
  );
}

/** A tool's name as part of an action's name. */
export function actionName(tool: string): string {
  return `tool.${tool.replace(/[^\w.:/-]+/g, '_')}`.slice(0, 200);
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
