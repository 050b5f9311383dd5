import { TopologyError } from '../base/errors.js';
import { guarded, showsPrivateMembers, sourceShows } from '../base/private-members.js';
import { FormatError } from './bytes.js';

export interface RegisteredClass {
  readonly name: string;
  encode(instance: object): unknown;
  decode(data: unknown): unknown;
}

interface Registry {
  readonly byName: Map<string, RegisteredClass>;
  readonly byPrototype: WeakMap<object, RegisteredClass>;
}

// On globalThis, because a topology's bundle and the engine may each hold a copy of this module.
const REGISTRY = Symbol.for('stormless.classes.v1');
const registry = ((globalThis as { [REGISTRY]?: Registry })[REGISTRY] ??= {
  byName: new Map<string, RegisteredClass>(),
  byPrototype: new WeakMap<object, RegisteredClass>(),
});

/** Unlike a constructor type, this admits classes whose constructor is private. */
interface ClassOf<T> {
  readonly name: string;
  readonly prototype: T;
}

/**
 * Lets tuples and state hold instances of a class. Call it at the top level of the topology's module.
 *
 * By default an instance travels as its own enumerable fields, and comes back without its constructor
 * being run. A class with `#private` fields, or one that extends a built-in, needs `encode` and `decode`.
 * The name is stored with each instance: keep it when you rename the class, and give two classes two names,
 * because the later registration of a name replaces the earlier.
 *
 * @example
 * registerClass(URL, { encode: (url) => url.href, decode: (href) => new URL(href) });
 */
export function registerClass<T extends object, Data = unknown>(
  Class: ClassOf<T>,
  options: {
    readonly name?: string;
    readonly encode?: (instance: T) => Data;
    readonly decode?: (data: Data) => T;
  } = {},
): void {
  if (typeof Class !== 'function' || !(Class as ClassOf<T>).prototype) {
    throw new TopologyError('registerClass takes a class, as in registerClass(Point).');
  }
  const { prototype, name: className } = Class as ClassOf<T>;
  const { name = className, encode, decode } = options;
  if (typeof name !== 'string' || name === '') {
    throw new TopologyError("This class has no name. Give it one: registerClass(Class, { name: 'Point' }).");
  }
  if (encode && !decode) throw new TopologyError(`Class "${name}" has encode, so it needs decode too.`);
  if (!(encode && decode) && (showsPrivateMembers(Class) || sourceShows(/\[native code\]/, Class))) {
    throw new TopologyError(
      `Class "${name}" has #private fields or extends a built-in, so copying its fields would lose data. ` +
        `Say how it travels: registerClass(${className}, { encode, decode }).`,
    );
  }
  const registered: RegisteredClass = {
    name,
    encode: encode ?? ((instance): unknown => ({ ...instance })),
    decode: decode ?? ((fields): unknown => withFields(prototype, fields)),
  };
  registry.byName.set(name, registered);
  registry.byPrototype.set(prototype, registered);
}

export function classNamed(name: string): RegisteredClass | undefined {
  return registry.byName.get(name);
}

export function classWithPrototype(prototype: object): RegisteredClass | undefined {
  return registry.byPrototype.get(prototype);
}

/** Defines the fields rather than assigning them, so that no setter runs. */
function withFields(prototype: object, fields: unknown): unknown {
  if (typeof fields !== 'object' || fields === null) {
    throw new FormatError('An instance was stored by its own encode, so its class needs a decode.');
  }
  return guarded(Object.create(prototype, Object.getOwnPropertyDescriptors(fields)) as object);
}
