import { z } from 'zod';

export interface Tool {
  readonly description: string;
  readonly input: z.ZodObject;
  call(input: never): unknown;
}

export function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  call: (input: z.infer<z.ZodObject<Shape>>) => unknown,
): Tool {
  return { description, input: z.object(shape), call };
}
