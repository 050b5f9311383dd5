// Event-time windows, computed from all the records at once.

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/** The ends of the tumbling or sliding windows that hold a timestamp. A window includes its end, not its start. */
export function endsAround(at, { lengthSecs, slideSecs = lengthSecs }) {
  const slideMs = slideSecs * 1000;
  const firstMs = Math.ceil(at / slideMs) * slideMs;
  return Array.from({ length: lengthSecs / slideSecs }, (_, step) => firstMs + step * slideMs);
}

/** Cuts the rows before each one that `startsAnew`. */
function split(rows, startsAnew) {
  const runs = [];
  for (const [place, row] of rows.entries()) {
    if (place === 0 || startsAnew(place)) runs.push([]);
    runs.at(-1).push(row);
  }
  return runs;
}

/** The windows, as { endMs, ids }, over the rows of one key, or of one task if there is no key. */
export function plainWindows(unsorted, subject) {
  const rows = unsorted.toSorted((left, right) => left.at - right.at);
  const window = (endMs, held) => ({ endMs, ids: held.map(({ id }) => id) });
  if (subject.shape === 'count')
    return split(rows, (place) => place % subject.count === 0).map((held) => window(held.at(-1).at, held));
  if (subject.shape === 'session') {
    const gapMs = subject.gapSecs * 1000;
    const sessions = split(rows, (place) => rows[place].at - rows[place - 1].at >= gapMs);
    return sessions.map((held) => window(held.at(-1).at + gapMs, held));
  }
  const ends = new Set(rows.flatMap(({ at }) => endsAround(at, subject)));
  const heldBy = (endMs) => rows.filter(({ at }) => endsAround(at, subject).includes(endMs));
  return [...ends].map((endMs) => window(endMs, heldBy(endMs)));
}
