import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';

/** The doc comment of a class's member, on one line. */
export const commentOf = (member) => member.jsDoc?.[0].comment.replace(/\s+/g, ' ');

/** Describes each field of `schema` by the comment that it has in its class, which is declared in `folder`. */
export function withComments(schema, folder) {
  const base = new URL(`../${folder}/`, import.meta.url);
  const classes = readdirSync(base)
    .filter((name) => name.endsWith('.ts'))
    .map((name) =>
      ts.createSourceFile(name, readFileSync(new URL(name, base), 'utf8'), ts.ScriptTarget.Latest),
    )
    .flatMap(({ statements }) => statements.filter(ts.isClassDeclaration));
  return JSON.parse(JSON.stringify(schema), (_key, node) => {
    if (typeof node?.title !== 'string') return node;
    const { title, ...rest } = node;
    for (const member of classes.find(({ name }) => name.text === title).members) {
      const field = member.name.text;
      rest.properties[field] = { description: commentOf(member), ...rest.properties[field] };
    }
    return rest;
  });
}
