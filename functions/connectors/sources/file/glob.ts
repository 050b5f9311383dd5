import picomatch from 'picomatch/posix.js';

export interface Glob {
  /** The folders before the first wildcard, with the final slash. */
  readonly base: string;
  /** How many folders below the base a match can lie. */
  readonly depth: number;
  matches(pathBelowBase: string): boolean;
}

const WILDCARD = /[*?[{]/;

/** All that comes before the first wildcard. */
export function literalStart(path: string): string {
  return path.split(WILDCARD, 1)[0] ?? '';
}

/** Undefined for a path with no wildcard. */
export function globOf(path: string): Glob | undefined {
  if (!WILDCARD.test(path)) return undefined;
  const base = path.slice(0, literalStart(path).lastIndexOf('/') + 1);
  const pattern = path.slice(base.length);
  // Names such as "report (1).csv" are common, and regular expressions in a path are not.
  const matches = picomatch(pattern.replace(/[()|+]/g, '[$&]'), { nonegate: true, literalBrackets: false });
  const depth = pattern.includes('**') ? Infinity : pattern.split('/').length - 1;
  return { base, depth, matches: (below) => matches(below) };
}
