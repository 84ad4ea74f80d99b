import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { toolsFolder } from '../tools.js';
import type { Answer, Call } from './fake-site.js';

const SAMPLES: Record<string, unknown> = { string: 'text', integer: 0, number: 0, boolean: false, array: [] };
const FORMATS: Record<string, string> = {
  uri: 'http://127.0.0.1/unused',
  'date-time': '2020-01-01T00:00:00Z',
  email: 'unused@example.invalid',
};

export const readGitHubApi = (name: string) => readFileSync(join(toolsFolder('github-api'), name), 'utf8');

/** GitHub's own OpenAPI description, as a judge of requests and answers. */
export class GitHubDescription {
  private readonly document = JSON.parse(readGitHubApi('api.github.com.json'));
  private readonly ajv = addFormats(
    new Ajv({ strict: false, validateSchema: false, logger: false, code: { optimize: false } }),
  );
  private readonly validators = new Map<object, ReturnType<Ajv['compile']>>();

  /** Throws for a request that the description does not allow. Parameters and fields that it lacks are refused too. */
  checkRequest(route: string, { query, params, body }: Call) {
    const operation = this.operation(route);
    const declared = (operation.parameters ?? []).map((parameter: any) => this.resolve(parameter));
    for (const [name, value] of Object.entries({ ...query, ...params })) {
      const parameter = declared.find((each: any) => each.name === name);
      if (!parameter) throw new Error(`${route} has no parameter ${name}`);
      this.check(
        `${route} ${name}`,
        parameter.schema,
        /^\d+$/.test(value) && this.resolve(parameter.schema).type !== 'string' ? Number(value) : value,
      );
    }
    const schema = operation.requestBody?.content['application/json'].schema;
    if (body === undefined && !operation.requestBody?.required) return;
    this.check(`${route} body`, schema, body);
    const unknown = Object.keys(body).filter((name) => !(name in this.resolve(schema).properties));
    if (unknown.length > 0) throw new Error(`${route} takes no ${unknown}`);
  }

  /** Adds the required fields that the fake has no use for, and throws unless the answer is then as described. */
  completeAnswer(route: string, answer: Answer): Answer {
    const response = this.operation(route).responses[answer.status];
    if (!response) throw new Error(`${route} never answers ${answer.status}`);
    const schema = this.resolve(response).content?.['application/json']?.schema;
    if (!schema) return answer;
    const body = this.complete(schema, answer.body);
    this.check(`${route} answer`, schema, body);
    return { ...answer, body };
  }

  private operation(route: string) {
    const [method, path] = route.split(' ');
    return this.document.paths[path][method.toLowerCase()];
  }

  private resolve(node: any): any {
    return node.$ref
      ? this.resolve(
          node.$ref
            .split('/')
            .slice(1)
            .reduce((at: any, key: string) => at[key], this.document),
        )
      : node;
  }

  private check(what: string, schema: object, value: unknown) {
    const validate = this.validators.get(schema) ?? this.ajv.compile(this.toJsonSchema(schema));
    this.validators.set(schema, validate);
    if (!validate(value)) throw new Error(`${what}: ${this.ajv.errorsText(validate.errors)}`);
  }

  /** OpenAPI 3.0 has `nullable` where JSON Schema has a choice of types. */
  private toJsonSchema(node: any): any {
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return node.map((each) => this.toJsonSchema(each));
    const { nullable, example, discriminator, ...rest } = this.resolve(node);
    const schema = Object.fromEntries(
      Object.entries(rest).map(([key, value]) => [key, this.toJsonSchema(value)]),
    );
    return nullable === true ? { anyOf: [{ type: 'null' }, schema] } : schema;
  }

  private complete(node: any, given: any): unknown {
    const schema = this.resolve(node);
    if (given === null || (given === undefined && schema.nullable)) return null;
    const choices = (schema.oneOf ?? schema.anyOf)?.map((choice: any) => this.resolve(choice));
    if (choices)
      return this.complete(choices.find(({ type }: any) => type === typeof given) ?? choices[0], given);
    if (schema.allOf)
      return schema.allOf.reduce((value: unknown, part: any) => this.complete(part, value), given);
    if (Array.isArray(given)) return given.map((item) => this.complete(schema.items, item));
    if (schema.type !== 'object' && !schema.properties)
      return given ?? schema.enum?.[0] ?? FORMATS[schema.format] ?? SAMPLES[schema.type];
    const names = new Set<string>([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    return Object.fromEntries(
      [...names].map((name) => [
        name,
        schema.properties?.[name] ? this.complete(schema.properties[name], given?.[name]) : given?.[name],
      ]),
    );
  }
}
