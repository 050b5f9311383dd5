// A copy of an object cannot carry its `#private` members, and reflection does not show them.
// Where a class's source shows them, callers make no copy. A transpiler turns them into calls that look
// like any other, and a copy may never need them, so there the copy explains itself when it does.
import { types } from 'node:util';
import { TopologyError } from './errors.js';

/** A method can reach a private member only by `#name`, or by passing `this` to a transpiler's function. */
const MAY_USE_PRIVATE = /\.#|[(,]\s*this\s*[,)]/;
/** How V8, tsc, esbuild and Babel say that an object lacks a private member. */
const LACKS_PRIVATE = /private (field|member|method|element)|^Receiver must be an instance/i;

const guardsByPrototype = new WeakMap<object, [PropertyKey, PropertyDescriptor][]>();

export function sourceOf(value: unknown): string {
  return typeof value === 'function' ? Function.prototype.toString.call(value) : '';
}

/** Whether the source of a class, or of one that it extends, matches. */
export function sourceShows(pattern: RegExp, Class: unknown): boolean {
  if (typeof Class !== 'function' || !Class.prototype || Class.name === 'Object') return false;
  return pattern.test(sourceOf(Class)) || sourceShows(pattern, Object.getPrototypeOf(Class));
}

export function showsPrivateMembers(Class: unknown): boolean {
  return sourceShows(/\bthis\.#/, Class);
}

/** Shadows the methods of a copy, without enumerable keys, so that one that needs a lost private member names the fix. */
export function guarded<T extends object>(copy: T): T {
  const prototype = Object.getPrototypeOf(copy) as object | null;
  if (!prototype) return copy;
  if (!guardsByPrototype.has(prototype)) guardsByPrototype.set(prototype, guardsOf(prototype));
  for (const [key, guard] of guardsByPrototype.get(prototype)!) {
    if (!Object.hasOwn(copy, key)) Object.defineProperty(copy, key, guard);
  }
  return copy;
}

function guardsOf(prototype: object): [PropertyKey, PropertyDescriptor][] {
  const explain = (cause: unknown): never => {
    if (!(cause instanceof TypeError && LACKS_PRIVATE.test(cause.message))) throw cause;
    const { name } = prototype.constructor;
    throw new TopologyError(
      `This ${name} is a copy, which lacks the class's #private members. If it came in a tuple or from state, ` +
        `say how it travels: registerClass(${name}, { encode, decode }). If it is part of a custom grouping, ` +
        'give customGrouping a factory in place of the instance.',
      { cause },
    );
  };
  const apply = (method: () => unknown, self: unknown, args: unknown[]): unknown => {
    try {
      const result: unknown = Reflect.apply(method, self, args);
      return types.isAsyncFunction(method) && result instanceof Promise ? result.catch(explain) : result;
    } catch (error) {
      return explain(error);
    }
  };
  let members: Record<PropertyKey, Record<string, unknown>> = {};
  for (let link: unknown = prototype; link; link = Object.getPrototypeOf(link)) {
    members = { ...(Object.getOwnPropertyDescriptors(link) as object), ...members };
  }
  return Reflect.ownKeys(members).flatMap((key) => {
    const member = members[key]!;
    const parts = ['value', 'get', 'set'].filter((part) => MAY_USE_PRIVATE.test(sourceOf(member[part])));
    for (const part of parts) member[part] = new Proxy(member[part] as () => unknown, { apply });
    return parts.length > 0 && key !== 'constructor' ? [[key, { ...member, enumerable: false }]] : [];
  });
}
