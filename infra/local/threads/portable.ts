// A structured clone drops an error's name and class, and refuses much of what users log or throw.
import { inspect } from 'node:util';
import { RefusedError } from '../../../functions/runtime/ports.js';
import { TopologyError } from '../../../shared/base/errors.js';
import { InjectedFault } from '../faults/faults.js';

/** The classes that are told apart on the other side. */
const CLASSES = [RefusedError, TopologyError, InjectedFault];
/** Causes may form a cycle. */
const MAX_CAUSES = 5;

export type Portable =
  | { readonly kind: 'primitive'; readonly value: unknown }
  | { readonly kind: 'depicted'; readonly text: string }
  | {
      readonly kind: 'error';
      readonly classIndex: number;
      readonly texts: Pick<Error, 'name' | 'message' | 'stack'>;
      readonly cause: Portable | undefined;
    };

export type Settled = { readonly value: unknown } | { readonly error: Portable };

export function toPortable(value: unknown, causes = MAX_CAUSES): Portable {
  if (value instanceof Error) {
    return {
      kind: 'error',
      classIndex: CLASSES.findIndex((each) => value instanceof each),
      texts: { name: String(value.name), message: String(value.message), stack: String(value.stack) },
      cause: value.cause !== undefined && causes > 0 ? toPortable(value.cause, causes - 1) : undefined,
    };
  }
  if (Object(value) !== value && typeof value !== 'symbol') return { kind: 'primitive', value };
  return { kind: 'depicted', text: inspect(value, { breakLength: Infinity }) };
}

/** An object that is not an error comes back as one that prints the same. */
export function fromPortable(portable: Portable): unknown {
  if (portable.kind === 'primitive') return portable.value;
  if (portable.kind === 'depicted') {
    const { text } = portable;
    return { [inspect.custom]: () => text, toString: () => text };
  }
  const { classIndex, texts, cause } = portable;
  const error = new (CLASSES[classIndex] ?? Error)(texts.message, cause && { cause: fromPortable(cause) });
  for (const [key, value] of Object.entries(texts)) {
    Object.defineProperty(error, key, { value, writable: true, configurable: true, enumerable: false });
  }
  return error;
}
