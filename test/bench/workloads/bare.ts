// The user's code with no engine under it.
import { Count, Pass, Split } from './components.js';

export type Emit = (row: { value: unknown }) => void;

/** Returns what runs one value through a fresh instance of the bolt. */
export function bareBolt(Bolt: typeof Pass | typeof Count, emit: Emit): (value: unknown) => void {
  const bolt = new Bolt();
  const counts = new Map<unknown, unknown>();
  if (bolt instanceof Count)
    bolt.initState({ get: (key, absent) => counts.get(key) ?? absent, put: counts.set.bind(counts) });
  const collector = { emit };
  let current: unknown;
  const input = { get: () => current };
  return (value) => {
    current = value;
    bolt.execute(input, collector);
  };
}

export function bareWordCount(emit: Emit): (line: unknown) => void {
  const count = bareBolt(Count, emit);
  return bareBolt(Split, ({ value }) => count(value));
}

export function wordsOf(lines: readonly unknown[]): unknown[] {
  const words: unknown[] = [];
  lines.forEach(bareBolt(Split, ({ value }) => void words.push(value)));
  return words;
}
