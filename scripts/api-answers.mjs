import { fileURLToPath } from 'node:url';
import generators from 'ts-json-schema-generator';
import ts from 'typescript';
import { commentOf } from './field-comments.mjs';

const { createFormatter, createParser, createProgram, DEFAULT_CONFIG, SchemaGenerator } = generators;
const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

/** Each call's summary and the JSON Schema of its answer, from its handler's comment and return type. */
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
    .filter((method) => ts.getDecorators(method));

  const operations = {};
  const protocol = program.getSourceFile(path('src/modules/protocol/common.ts'));
  const envelope = protocol.statements.find(({ name }) => name?.text === 'ErrorEnvelope');
  const schemas = generator.createSchemaFromNodes([envelope]).definitions;
  for (const method of methods) {
    const id = `${method.parent.name.text.replace(/Controller$/, '')}.${method.name.text}`;
    operations[id] = { summary: commentOf(method) };
    if (/Readable/.test(method.type.getText())) continue;
    const { definitions, $ref } = generator.createSchemaFromNodes([method.type]);
    // A type with no name gets a made-up one, and is better shown in place.
    const [unnamed] = /def-.*/.exec($ref) ?? [];
    operations[id].answer = unnamed ? definitions[unnamed] : { $ref };
    delete definitions[unnamed];
    Object.assign(schemas, definitions);
  }
  // OpenAPI keeps schemas elsewhere, and allows no angle brackets in their names.
  const text = JSON.stringify({ operations, schemas }).replaceAll('#/definitions/', '#/components/schemas/');
  return `${text.replace(/(\w)<(\w+)>"/g, '$1Of$2"')}\n`;
}
