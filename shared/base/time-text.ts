/** ISO 8601, or milliseconds for a time beyond the range of a `Date`, where a window may end. */
export function timeText(atMs: number): string {
  return new Date(atMs).toJSON() ?? `${atMs} ms`;
}
