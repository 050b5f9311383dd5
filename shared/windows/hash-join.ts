import { types } from 'node:util';
import type { Tuple } from '../model/tuple.js';
import { mapKeyOf, type MapKey } from '../wire/keys.js';

/** A field, then the way into its value. */
export type Path = readonly string[];

/** One source of a join. The first has no prior. */
export interface Side {
  readonly source: string;
  readonly key: Path;
  readonly prior?: string;
  readonly left?: boolean;
}

/** A tuple for each side, or none where a left join found no match. */
export type Match = readonly (Tuple | undefined)[];

/** Null if it is absent. */
export function lookUp(tuple: Tuple | undefined, path: Path): unknown {
  let value: unknown = tuple?.contains(path[0]!) ? tuple.get(path[0]!) : null;
  for (const step of path.slice(1)) {
    if (types.isMap(value)) value = value.get(step);
    else if (typeof value === 'object' && value !== null && Object.hasOwn(value, step))
      value = (value as Record<string, unknown>)[step];
    else return null;
  }
  return value ?? null;
}

/** Joins in the order of the sides, in time that grows with the tuples and the matches. */
export function hashJoin(sides: readonly Side[], tuplesOf: (source: string) => readonly Tuple[]): Match[] {
  let matches: Match[] = tuplesOf(sides[0]!.source).map((tuple) => [tuple]);
  for (const { source, key, prior, left } of sides.slice(1)) {
    const byKey = new Map<MapKey, Tuple[]>();
    for (const tuple of tuplesOf(source)) {
      const mapKey = mapKeyOf(lookUp(tuple, key));
      if (byKey.has(mapKey)) byKey.get(mapKey)!.push(tuple);
      else byKey.set(mapKey, [tuple]);
    }
    const priorAt = sides.findIndex((side) => side.source === prior);
    matches = matches.flatMap((match) => {
      const wanted = lookUp(match[priorAt], sides[priorAt]!.key);
      // As in Storm, a row with no key is dropped even by a left join.
      if (wanted === null) return [];
      const found = byKey.get(mapKeyOf(wanted)) ?? (left ? [undefined] : []);
      return found.map((tuple) => [...match, tuple]);
    });
  }
  return matches;
}
