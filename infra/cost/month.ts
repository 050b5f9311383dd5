import { firingsOf } from '../local/schedule-expression.js';

/** AWS's month: 730 hours. */
export const MONTH_MS = 730 * 3_600_000;
const WEEK_MS = 7 * 86_400_000;

/** Averaged over a year, or over as many firings as are quick to count. */
export function firingsPerMonth(expression: string): number {
  const next = firingsOf(expression);
  const fromMs = Date.now();
  let firings = 0;
  let atMs = next(fromMs);
  for (let weeks = 1; ; weeks++) {
    const spanMs = weeks * WEEK_MS;
    for (; atMs !== undefined && atMs <= fromMs + spanMs; atMs = next(atMs)) firings++;
    if (firings >= 1000 || weeks === 52) return (firings * MONTH_MS) / spanMs;
  }
}
