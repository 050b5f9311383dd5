// Storm gives each task its own copy of a component by serializing it. Here a class or a factory does that.
import { guarded, showsPrivateMembers, sourceOf } from '../base/private-members.js';
import { kindOf } from './components.js';

/** A class whose constructor takes no arguments, or a function that returns a new instance. */
export type ClassOrFactory<T> = (new () => T) | (() => T);

export function isClass(make: ClassOrFactory<unknown>): boolean {
  const prototype = make.prototype as object | undefined;
  return (
    prototype !== undefined &&
    (kindOf(prototype) !== undefined || 'chooseTasks' in prototype || /^class\b/.test(sourceOf(make)))
  );
}

export function construct<T>(make: ClassOrFactory<T>): T {
  return isClass(make) ? new (make as new () => T)() : (make as () => T)();
}

/** A deep copy that keeps classes. Functions, and objects whose insides are hidden, are shared. */
export function copyOf<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const copy = shellOf(value);
  copies.set(value, copy);
  if (copy === value || ArrayBuffer.isView(copy)) return copy as T;

  if (value instanceof Map) {
    for (const [key, item] of value) (copy as typeof value).set(copyOf(key, copies), copyOf(item, copies));
  } else if (value instanceof Set) {
    for (const item of value) (copy as typeof value).add(copyOf(item, copies));
  }
  for (const key of Reflect.ownKeys(value)) {
    const property = Object.getOwnPropertyDescriptor(value, key)!;
    if ('value' in property) property.value = copyOf<unknown>(property.value, copies);
    Object.defineProperty(copy, key, property);
  }
  return guarded(copy) as T;
}

function shellOf(value: object): object {
  if (showsPrivateMembers(value.constructor)) return value;
  const prototype = Object.getPrototypeOf(value) as object | null;
  const ofSameClass = (shell: object): object => Object.setPrototypeOf(shell, prototype) as object;
  if (Array.isArray(value)) return ofSameClass([]);
  if (value instanceof Map) return ofSameClass(new Map());
  if (value instanceof Set) return ofSameClass(new Set());
  if (value instanceof Date || ArrayBuffer.isView(value)) return ofSameClass(structuredClone(value));
  return Object.prototype.toString.call(value) === '[object Object]' ? ofSameClass({}) : value;
}
