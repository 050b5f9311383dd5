// JSON for every value that a tuple can hold. What JSON lacks is written as Protocol Buffers' JSON does:
// a bigint, NaN and the infinities as text, bytes in base64, and a date in ISO 8601.

/** A map's or an instance's nearest plain form. Any other object is returned as it is. */
export function simplified(value: object): unknown {
  if (value instanceof Map)
    return [...value.keys()].every((key) => typeof key === 'string') ? Object.fromEntries(value) : [...value];
  const { toJSON } = value as { toJSON?: unknown };
  return typeof toJSON === 'function' ? toJSON.call(value) : value;
}

export function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
}

function plain(value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)))
    return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return base64(value);
  if (Array.isArray(value) || value instanceof Set) return Array.from(value as Iterable<unknown>, plain);
  const simple = simplified(value);
  if (simple !== value) return plain(simple);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, plain(member)]));
}

export function toJson(value: unknown): string {
  return JSON.stringify(plain(value));
}

/** As `\u001b`. JSON reads such text as it did before. `pattern` matches single UTF-16 units. */
export function escapeMatches(text: string, pattern: RegExp): string {
  return text.replace(pattern, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A value as a name: undefined for what is absent or has parts. */
export function scalarText(value: unknown): string | undefined {
  const simple = plain(value);
  const isScalar = typeof simple === 'string' || typeof simple === 'number' || typeof simple === 'boolean';
  return isScalar ? String(simple) : undefined;
}
