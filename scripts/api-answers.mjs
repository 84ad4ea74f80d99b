import { fileURLToPath } from 'node:url';
import generators from 'ts-json-schema-generator';
import ts from 'typescript';

const { createFormatter, createParser, createProgram, DEFAULT_CONFIG, SchemaGenerator } = generators;
const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

/** The first argument of a method's `@Route`, such as `GET /api/v1/tasks`. */
function callOf(method) {
  const calls = (ts.getDecorators(method) ?? []).map(({ expression }) => expression);
  return calls.find((call) => call.expression?.getText() === 'Route')?.arguments[0];
}

/** JSON Schemas of what the built-in server answers, from the return types of its handlers. */
export function apiAnswers() {
  const config = {
    ...DEFAULT_CONFIG,
    path: path('src/modules/server/**/*.controller.ts'),
    tsconfig: path('tsconfig.json'),
    skipTypeCheck: true,
    additionalProperties: true,
    encodeRefs: false,
  };
  const program = createProgram(config);
  const generator = new SchemaGenerator(
    program,
    createParser(program, config),
    createFormatter(config),
    config,
  );
  const methods = program
    .getRootFileNames()
    .sort()
    .flatMap((name) => program.getSourceFile(name).statements.filter(ts.isClassDeclaration))
    .flatMap(({ members }) => members.filter(ts.isMethodDeclaration))
    .filter((method) => callOf(method) && !/Readable/.test(method.type.getText()));

  const [answers, schemas] = [{}, {}];
  for (const method of methods) {
    const { definitions, $ref } = generator.createSchemaFromNodes([method.type]);
    // A type with no name gets a made-up one, and is better shown in place.
    const [unnamed] = /def-.*/.exec($ref) ?? [];
    answers[callOf(method).text] = unnamed ? definitions[unnamed] : { $ref };
    delete definitions[unnamed];
    Object.assign(schemas, definitions);
  }
  // OpenAPI keeps schemas elsewhere, and allows no angle brackets in their names.
  const text = JSON.stringify({ answers, schemas }).replaceAll('#/definitions/', '#/components/schemas/');
  return `${text.replace(/(\w)<(\w+)>"/g, '$1Of$2"')}\n`;
}
