import { STDIN } from '../records/files.js';
import type { Flag, Given } from './command.js';
import { spoutPairsOf } from './flag-values.js';
import { UsageError } from './program.js';

export const FEED_FLAG: Flag = {
  value: 'SPOUT=FILE',
  help: "Put a file's lines or JSON array (- for stdin) in a spout's source",
};

export function feedsOf(given: Given): [spout: string, path: string][] {
  const feeds = spoutPairsOf(given, 'feed', 'FILE');
  if (feeds.filter(([, path]) => path === STDIN).length > 1)
    throw new UsageError('Only one --feed can read stdin.');
  return feeds;
}
