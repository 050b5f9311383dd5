/** Longer names are not typed by hand, and comparing them costs the square of their length. */
const MAX_COMPARED_LENGTH = 200;

/** The insertions, deletions, changes and swaps of neighbours that turn one text into the other. */
export function editDistance(a: string, b: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const swapped = i > 0 && j > 0 && a[i] === b[j - 1] && a[i - 1] === b[j];
      const changed = above[j]! + (a[i] === b[j] ? 0 : 1);
      row.push(Math.min(changed, above[j + 1]! + 1, row[j]! + 1, swapped ? twoAbove[j - 1]! + 1 : Infinity));
    }
    [twoAbove, above] = [above, row];
  }
  return above[b.length]!;
}

/** A sentence to append to a message, with its leading space, or nothing if no candidate is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  if (typeof name !== 'string' || name.length > MAX_COMPARED_LENGTH) return '';
  let nearest: string | undefined;
  let limit = Math.min(Math.floor((name.length + 1) / 3), 5);
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) > limit) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance <= limit) [nearest, limit] = [candidate, distance - 1];
  }
  return nearest === undefined ? '' : ` Did you mean ${JSON.stringify(nearest)}?`;
}
