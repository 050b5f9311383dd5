import { TopologyBuilder, type Spout, type StormTopology } from 'stormless';
import { Count, Pass, Source, Split, Sum } from './components.js';
import type { Input } from './inputs.js';

interface Variant {
  readonly exactlyOnce?: boolean;
  /** Multiplies the bolts' tasks. */
  readonly scale?: number;
  readonly source?: () => Spout;
}

export function wordCount({
  exactlyOnce,
  scale = 1,
  source = () => new Source('text'),
}: Variant = {}): StormTopology {
  const builder = new TopologyBuilder();
  builder.setSpout('source', source);
  builder.setBolt('split', Split, 2 * scale).shuffleGrouping('source');
  const count = builder.setBolt('count', Count, 4 * scale).fieldsGrouping('split', ['value']);
  if (exactlyOnce) count.exactlyOnce();
  return builder.createTopology();
}

function passThrough(input: Input, hops?: 'fused' | 'inline'): StormTopology {
  const builder = new TopologyBuilder();
  builder.setSpout('source', () => new Source(input));
  for (const [id, from] of Object.entries({ first: 'source', second: 'first', third: 'second' })) {
    const bolt = builder.setBolt(id, Pass);
    if (hops === 'fused') bolt.localOrShuffleGrouping(from).fuse();
    else bolt.shuffleGrouping(from);
  }
  return builder.createTopology({ 'stormless.inline': hops === 'inline' });
}

function oneBolt(input: Input, bolt: typeof Sum | typeof Count): StormTopology {
  const builder = new TopologyBuilder();
  builder.setSpout('source', () => new Source(input));
  builder.setBolt('only', bolt).shuffleGrouping('source');
  return builder.createTopology();
}

export const WORKLOADS = {
  words: { input: 'text', build: () => wordCount() },
  wordsOnce: { input: 'text', build: () => wordCount({ exactlyOnce: true }) },
  wordsWide: { input: 'text', build: () => wordCount({ scale: 10 }) },
  passBytes: { input: 'bytes', build: () => passThrough('bytes') },
  passBytesFused: { input: 'bytes', build: () => passThrough('bytes', 'fused') },
  passBytesInline: { input: 'bytes', build: () => passThrough('bytes', 'inline') },
  passText: { input: 'characters', build: () => passThrough('characters') },
  passTextFused: { input: 'characters', build: () => passThrough('characters', 'fused') },
  passTextInline: { input: 'characters', build: () => passThrough('characters', 'inline') },
  windowedSum: { input: 'numbers', build: () => oneBolt('numbers', Sum) },
  manyKeys: { input: 'keys', build: () => oneBolt('keys', Count) },
} satisfies Record<string, { input: Input; build: () => StormTopology }>;

export type Workload = keyof typeof WORKLOADS;
