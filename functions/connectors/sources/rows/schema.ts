// The part of the Standard Schema interface (standardschema.dev) that zod, valibot and others share.
import { TopologyError } from '../../../../shared/base/errors.js';

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validation<T> =
  { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** Any Standard Schema validator whose output is `T`. */
export interface Schema<T = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Validation<T> | Promise<Validation<T>>;
    readonly types?: { readonly output: T } | undefined;
  };
}

const MAX_ISSUES_TOLD = 5;

/** The fields that a spout's options give. Throws if their schema is not one. */
export function fieldsFor({
  schema,
  fields,
}: {
  schema?: Schema;
  fields?: readonly string[];
}): readonly string[] | undefined {
  if (
    schema !== undefined &&
    typeof (schema as Partial<Schema> | null)?.['~standard']?.validate !== 'function'
  )
    throw new TopologyError('"schema" must be a Standard Schema validator, such as one from zod or valibot.');
  return fields ?? fieldsOf(schema);
}

/** The standard has no way to list an object's keys, so this knows zod's and valibot's own. */
function fieldsOf(schema: Schema | undefined): string[] | undefined {
  const { shape, entries, pipe, options } = (schema ?? {}) as Partial<Record<'shape' | 'entries', object>> & {
    pipe?: unknown;
    options?: unknown;
  };
  const transforms = Array.isArray(pipe) && pipe.some(({ kind }) => kind === 'transformation');
  if (transforms) return undefined;
  if (Array.isArray(options)) return fieldsOfUnion(options as Schema[]);
  const keyed = shape ?? entries;
  return typeof keyed === 'object' ? Object.keys(keyed) : undefined;
}

/** Those of all its members, if each is an object. */
function fieldsOfUnion(members: readonly Schema[]): string[] | undefined {
  const lists = members.map(fieldsOf);
  return lists.every((list) => list !== undefined) ? [...new Set(lists.flat())] : undefined;
}

/** Rejects with what is wrong, field by field. */
export async function validate(schema: Schema, value: unknown): Promise<unknown> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  const told = result.issues.slice(0, MAX_ISSUES_TOLD).map(({ path = [], message }) => {
    const field = path.map((part) => String(typeof part === 'object' ? part.key : part)).join('.');
    return field === '' ? message : `${field}: ${message}`;
  });
  throw new Error(told.join('; '));
}
