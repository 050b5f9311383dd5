// The topology whose stored data the fixtures hold. Changing it would make them meaningless.
import { FailedError, PermanentError, TopologyBuilder } from 'stormless';
import { basic, counter, range, stateful } from '../functions/engine/parts.js';

export const ROWS = 40;
export const LONG = 1200;
export const CONF = { 'topology.max.spout.pending': 2 };

/** While `broken`, tuples pile up in the spout's retries, the outbox and the dead-letter queue. */
export function storingTopology(broken: boolean, received: unknown[] = []) {
  const builder = new TopologyBuilder();
  const enrich = basic(
    (input, collector) => {
      const n = input.get('n');
      if (broken && n === 2) throw new PermanentError('a dead letter');
      collector.emit({ n, extra: new Map([[new Date(n), 10n ** 20n]]) });
      if (broken && n === 21) throw new FailedError('counted already, and to be retried');
    },
    { fields: ['n', 'extra'] },
  );
  const count = basic(function (input, collector) {
    const key = { remainder: input.get('n') % 2 };
    this.state.put(key, this.state.get(key, 0) + 1);
    this.state.put('last extra', input.get('extra'), { ttlSecs: 86_400 });
    // Long enough to be kept in a blob.
    if (input.get('n') === 4)
      this.state.put(
        'long',
        range(LONG).map((n) => Math.sin(n)),
      );
    if (input.get('n') % 10 === 5) collector.emit({ n: input.get('n') });
  }, stateful);
  const sink = basic((input) => {
    if (broken && input.get('n') === 25) throw new FailedError('stays in the outbox');
    received.push(input.get('n'));
  });
  builder.setBolt('enrich', enrich).shuffleGrouping(builder.setSpout('in', counter(ROWS)));
  builder.setBolt('count', count).globalGrouping('enrich').exactlyOnce();
  builder.setBolt('sink', sink).shuffleGrouping('count');
  return builder.createTopology();
}
