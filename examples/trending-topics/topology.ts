// Each minute, stores the hashtags that were used most in the five minutes before.
// Counting is spread over tasks by topic; one task then ranks the counts of each minute.
import { BasicBolt, resource, TopologyBuilder, WindowedBolt } from 'stormless';
import type { BasicOutputCollector, OutputFieldsDeclarer, Tuple, TupleWindow } from 'stormless';
import { DynamoDBBolt, KinesisSpout } from 'stormless/connectors';
import { z } from 'zod';

const TOP = 3;

const Post = z.object({ text: z.string(), at: z.iso.datetime({ offset: true }) });

type Post = z.infer<typeof Post>;
type Mention = { topic: string; at: string };
type Score = { topic: string; count: number };
type Count = Score & { until: Date };
type Ranking = { until: Date; top: Score[] };

class FindTopics extends BasicBolt<Post, Mention> {
  declareOutputFields(declarer: OutputFieldsDeclarer<Mention>): void {
    declarer.declare(['topic', 'at']);
  }

  execute(post: Tuple<Post>, collector: BasicOutputCollector<Mention>): void {
    const text = post.get('text').normalize().toLowerCase();
    for (const topic of new Set(text.match(/#[\p{L}\p{M}\p{N}_]+/gu)))
      collector.emit({ topic, at: post.get('at') });
  }
}

class CountTopics extends WindowedBolt<Mention, Count, number> {
  constructor() {
    super();
    this.withWindow({ minutes: 5 }, { minutes: 1 })
      .withTimestampField('at')
      .withLag({ seconds: 10 })
      .keyBy(['topic'])
      .aggregate({ init: () => 0, add: (count) => count + 1, merge: (earlier, later) => earlier + later });
  }

  declareOutputFields(declarer: OutputFieldsDeclarer<Count>): void {
    declarer.declare(['topic', 'count', 'until']);
  }

  execute(window: TupleWindow<Mention, number>, collector: BasicOutputCollector<Count>): void {
    collector.emit({
      topic: window.key.topic,
      count: window.value,
      until: new Date(window.getEndTimestamp()),
    });
  }
}

/** Ties go by name, so the ranking does not depend on the order in which counts arrive. */
function byRank(left: Score, right: Score): number {
  return right.count - left.count || (left.topic < right.topic ? -1 : 1);
}

class Rank extends WindowedBolt<Count, Ranking, Score[]> {
  constructor() {
    super();
    this.withTumblingWindow({ minutes: 1 })
      .withTimestampField('until')
      .aggregate({
        init: () => [],
        add: (top, { record: { topic, count } }) => [...top, { topic, count }].sort(byRank).slice(0, TOP),
      });
  }

  declareOutputFields(declarer: OutputFieldsDeclarer<Ranking>): void {
    declarer.declare(['until', 'top']);
  }

  execute(window: TupleWindow<Count, Score[]>, collector: BasicOutputCollector<Ranking>): void {
    collector.emit({ until: new Date(window.getEndTimestamp()), top: window.value });
  }
}

const builder = new TopologyBuilder();
const posts = builder.setSpout('posts', () => new KinesisSpout({ stream: resource('posts'), schema: Post }));
const mentions = builder.setBolt('topics', FindTopics).shuffleGrouping(posts);
const counts = builder.setBolt('count', CountTopics, 2).fieldsGrouping(mentions, ['topic']);
const rankings = builder.setBolt('rank', Rank).globalGrouping(counts);
builder
  .setBolt('store', () => new DynamoDBBolt<Ranking>({ table: resource('trends'), key: 'until' }))
  .shuffleGrouping(rankings);
export default builder.createTopology();
