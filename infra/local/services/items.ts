// DynamoDB's rules for one item: what it may hold, how large it counts and how an update changes it.
import { RefusedError } from '../../../functions/runtime/ports.js';
import type { Attribute, Item, Key, Update } from '../../../functions/runtime/ports.js';

/** The two key attributes' names, as the table has them. */
const KEY_NAME_BYTES = 4;

function copyAttribute(name: string, value: Attribute): Attribute {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') {
    const size = Math.abs(value);
    if (size === 0 || (size >= 1e-130 && size < 1e126)) return value;
    throw new RefusedError(`Attribute "${name}" is ${value}, which DynamoDB cannot store.`);
  }
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (value.size === 0)
    throw new RefusedError(`Attribute "${name}" is an empty set, which DynamoDB refuses.`);
  return new Set(value);
}

export function copyItem(item: Item): Record<string, Attribute> {
  const copy: Record<string, Attribute> = {};
  for (const [name, value] of Object.entries(item)) {
    if (value !== undefined) copy[name] = copyAttribute(name, value);
  }
  return copy;
}

function attributeBytes(value: Attribute): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (value instanceof Uint8Array) return value.length;
  if (typeof value === 'number') {
    const significantDigits = value.toExponential().replace(/e.*|\D/g, '').length;
    return Math.ceil(significantDigits / 2) + 1;
  }
  let bytes = 0;
  for (const member of value) bytes += Buffer.byteLength(member);
  return bytes;
}

export function itemBytes(key: Key, item: Item): number {
  let bytes = KEY_NAME_BYTES + attributeBytes(key.partition) + attributeBytes(key.sort);
  for (const [name, value] of Object.entries(item)) {
    if (value !== undefined) bytes += Buffer.byteLength(name) + attributeBytes(value);
  }
  return bytes;
}

export function checkUpdate({ set = {}, increment = {}, addToSet = {}, removeFromSet = {} }: Update): void {
  const names = [set, increment, addToSet, removeFromSet].flatMap((part) => Object.keys(part));
  if (new Set(names).size < names.length) {
    throw new RefusedError(
      `An update may change each attribute once, but this changes: ${names.join(', ')}.`,
    );
  }
  for (const [name, members] of [...Object.entries(addToSet), ...Object.entries(removeFromSet)]) {
    if (members.length === 0) throw new RefusedError(`An update gives "${name}" an empty set.`);
  }
}

/** Takes a copy of an item, and returns one of its sets for changing. */
function setOf(item: Item, name: string): Set<string> {
  const value = item[name] ?? new Set();
  if (value instanceof Set) return value as Set<string>;
  throw new RefusedError(`Attribute "${name}" is not a set.`);
}

export function applyUpdate(before: Item, update: Update): Item {
  const item = { ...copyItem(before), ...copyItem(update.set ?? {}) };
  for (const [name, amount] of Object.entries(update.increment ?? {})) {
    const value = item[name] ?? 0;
    if (typeof value !== 'number') throw new RefusedError(`Attribute "${name}" is not a number.`);
    item[name] = copyAttribute(name, value + amount);
  }
  for (const [name, members] of Object.entries(update.addToSet ?? {})) {
    const set = (item[name] = setOf(item, name));
    for (const member of members) set.add(member);
  }
  for (const [name, members] of Object.entries(update.removeFromSet ?? {})) {
    const set = setOf(item, name);
    for (const member of members) set.delete(member);
    if (set.size === 0) delete item[name];
  }
  return item;
}
