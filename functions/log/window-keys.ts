/** Windows share the keys of their task's state, under this prefix, so they commit and are undone with it. */
export const WINDOW_PREFIX = '\x01w';

export function isWindowKey(key: unknown): boolean {
  return typeof key === 'string' && key.startsWith(WINDOW_PREFIX);
}
