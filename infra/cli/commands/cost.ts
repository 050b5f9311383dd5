import { loadTopology } from '../../bundle/load-topology.js';
import { count, printable } from '../../common/text.js';
import { describe, perSecond } from '../../cost/describe.js';
import { estimate } from '../../cost/estimate.js';
import { readPrices } from '../../cost/prices-file.js';
import { RATES } from '../../cost/trial.js';
import { PRICES } from '../../local/prices.js';
import type { Command, Given } from '../command.js';
import { CONF_FLAG, confOf, RESOURCE_FLAG, TASKS_FLAG } from '../conf-flag.js';
import { FEED_FLAG, feedsOf } from '../feed-flag.js';
import { json, JSON_FLAG, print, say, sendConsoleToStderr } from '../output.js';
import { EXIT, UsageError } from '../program.js';
import { wholeNumberOf } from '../flag-values.js';

const MAX_SHARDS = 200;

function rateOf(given: Given): number {
  const text = given.get('rate')?.at(-1);
  const wanted = `records a second, from ${RATES.least} to ${RATES.most}`;
  if (text === undefined) throw new UsageError(`--rate is missing. Give the ${wanted}, as in --rate 100.`);
  const rate = /^[\d.]+(e-?\d+)?$/.test(text) ? Number(text) : NaN;
  if (rate >= RATES.least && rate <= RATES.most) return rate;
  const advice =
    rate > RATES.most
      ? ` Batches are nearly full at ${count(RATES.most)}, so scale the bill from there.`
      : '';
  throw new UsageError(`--rate takes ${wanted}, but got "${text}".${advice}`);
}

function shardsOf(given: Given): number {
  const shards = wholeNumberOf(given, 'shards', 1) ?? 1;
  if (shards <= MAX_SHARDS) return shards;
  throw new UsageError(
    `--shards takes at most ${MAX_SHARDS}. For more, try a share of the shards at that share of the rate.`,
  );
}

function samplesOf(given: Given): Map<string, string> {
  const samples = new Map<string, string>();
  for (const [spout, path] of feedsOf(given)) {
    if (samples.has(spout))
      throw new UsageError(`--feed names "${spout}" twice. For several files, give one glob.`);
    samples.set(spout, path);
  }
  return samples;
}

export const command: Command = {
  operands: ['TOPOLOGY'],
  flags: {
    rate: { value: 'N', help: 'How many records each spout gets in a second' },
    conf: CONF_FLAG,
    tasks: TASKS_FLAG,
    resource: RESOURCE_FLAG,
    feed: FEED_FLAG,
    shards: { value: 'N', help: 'How many shards or partitions a stream has. 1 by default' },
    prices: { value: 'FILE', help: 'A JSON object of prices that replace the built-in ones' },
    json: JSON_FLAG,
  },
  async run([entry = ''], given) {
    const [rate, conf, samples] = [rateOf(given), confOf(given), samplesOf(given)];
    const shards = shardsOf(given);
    const pricesFile = given.get('prices')?.at(-1);
    const prices = pricesFile === undefined ? PRICES : await readPrices(pricesFile);
    sendConsoleToStderr();
    const { topology } = await loadTopology(entry, conf);
    const onTrial = process.stderr.isTTY
      ? (tried: number, change?: string) => say(`Trying ${printable(change ?? perSecond(tried))}...`)
      : undefined;
    const result = await estimate({ topology, conf, rate, shards, prices, samples, onTrial });
    await print(given.has('json') ? json(result, 2) : describe(result, pricesFile));
    return EXIT.ok;
  },
};
