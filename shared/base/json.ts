/** Undefined for text that is not a JSON object. */
export function parseObject<T = Record<string, unknown>>(text: string): Partial<T> | undefined {
  try {
    return /^\s*\{/.test(text) ? (JSON.parse(text) as Partial<T>) : undefined;
  } catch {
    return undefined;
  }
}
