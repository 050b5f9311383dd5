// Small topologies, each caught at a moment when it has stored something that few runs do. Changing one
// would make its fixtures meaningless. `before` is true for the run that is recorded, and `seen` gets what
// the bolts do. A scene is recorded once `begin` has run and `reached` holds for what is stored.
import { FailedError, JoinBolt, PermanentError, resource, TopologyBuilder, WindowedBolt } from 'stormless';
import { KafkaSpout, S3TableBolt, SqsSpout } from 'stormless/connectors';
import { StreamBuilder } from 'stormless/streams';
import { VIRTUAL_START_MS } from '../../../infra/local/local-run.js';
import { logPartition, shapePartition } from '../../../shared/plan/names.js';
import { basic, chain, counter, range, stateful } from '../../functions/engine/parts.js';
import { takeSnapshot } from '../stored.js';

export const MINUTE_MS = 60_000;
export const LEASE_MS = 3000;
export const LONG_TEXT = range(50).map(Math.sin).join();

/** With no message ids nothing is replayed, so their envelope is the only copy. */
const untracked = (values) =>
  counter(0, {
    nextTuple() {
      if (this.state.get('sent')) return;
      this.state.put('sent', true);
      for (const n of values) this.collector.emit({ n });
    },
  });

const slow = (seen) =>
  basic(async function (input) {
    await this.context.sleep(2000);
    seen.push(input.get('n'));
  });

const ackerItems = ({ acker }, sort) => acker.filter(([key]) => key.sort === sort).map(([, item]) => item);

let dying = false;

/** Once `dying` is set, the process dies at its next write. */
function makeMortal({ cloud }) {
  for (const [table, method] of [
    [cloud.state, 'create'],
    [cloud.acker, 'update'],
  ]) {
    const request = table[method].bind(table);
    table[method] = (...args) => (dying ? ((dying = false), new Promise(() => {})) : request(...args));
  }
}

function alarms(afterMs, onTimer) {
  function execute(input) {
    this.context.timers.set({ n: input.get('n') }, this.context.now() + afterMs * (input.get('n') + 1));
  }
  return basic(execute, { ...stateful, onTimer });
}

export const SCENES = {
  deferred: {
    topology: (before, seen) =>
      chain(() => new SqsSpout({ queue: resource('queue'), fields: ['n'] }), {
        check: basic((input) => {
          const n = input.get('n');
          if (before) throw n === 3 ? new PermanentError('a dead letter') : new FailedError('deferred');
          seen.push(n);
        }),
      }),
    async begin(run) {
      for (const n of [1, 2, 3]) {
        await run.feeds.feed('in', [{ n }]);
        await run.advance(10_000);
      }
    },
    reached: ({ queues }) => new Map(queues).get('timers').length === 2,
    /** A parcel long enough for a blob would make a large fixture, so two short ones are moved there. */
    amend(stored) {
      const queues = new Map(stored.queues);
      for (const [queue, blob] of [
        ['timers', 'transit/deferred'],
        ['dead-letters.fifo', 'dead-letters/letter'],
      ]) {
        const bodies = queues.get(queue);
        bodies[0] = bodies[0].replace(/"parcel":"([^"]+)"/, (_, $bytes) => {
          stored.blobs.push([blob, { bytes: { $bytes } }]);
          return `"blob":"${blob}"`;
        });
      }
    },
  },

  inTransit: {
    conf: { 'stormless.message.max.bytes': 1024 },
    topology: (_before, seen) => chain(untracked([LONG_TEXT]), { slow: slow(seen) }),
    reached: ({ queues }) => JSON.stringify(queues).includes('"@transit/'),
  },

  handedBack: {
    topology: (_before, seen) => chain(untracked(range(5)), { slow: slow(seen) }),
    reached: (stored) => ackerItems(stored, 1).some(({ cursor }) => cursor === 3),
  },

  deadlyEnvelope: {
    topology: (before, seen) =>
      chain(untracked([7]), {
        killer: basic((input) => {
          dying = before;
          seen.push(input.get('n'));
        }, stateful),
      }),
    begin: makeMortal,
    reached: (stored) => ackerItems(stored, 1).length > 0,
  },

  deadlyTimer: {
    topology: (before, seen) =>
      chain(counter(2), {
        killer: alarms(2 * MINUTE_MS, ({ n }) => {
          dying = before && n === 0;
          seen.push(n);
        }),
      }),
    begin: makeMortal,
    reached: (stored) => ackerItems(stored, 2).some(({ running }) => running?.size === 2),
  },

  timers: {
    topology: (_before, seen) =>
      chain(counter(2), { alarms: alarms(10 * MINUTE_MS, ({ n }) => void seen.push(n)) }),
    begin: (run) => run.advance(1000),
  },

  join: {
    topology(before, seen) {
      const builder = new TopologyBuilder();
      builder.setSpout('left', counter(3));
      builder.setSpout('right', counter(before ? 1 : 2));
      const join = () =>
        new JoinBolt('left', 'n')
          .leftJoin('right', 'n', 'left')
          .select('left:n, right:n')
          .withTumblingWindow({ hours: 1 });
      builder.setBolt('join', join).fieldsGrouping('left', ['n']).fieldsGrouping('right', ['n']);
      builder
        .setBolt(
          'sink',
          basic((input) => void seen.push(input.getValues())),
        )
        .shuffleGrouping('join');
      return builder.createTopology();
    },
    begin: (run) => run.advance(1000),
  },

  /** Event timers, and a stateful bolt whose retries keep their provenance. */
  eventTime: {
    topology(before, seen) {
      class Listing extends WindowedBolt {
        execute(window) {
          seen.push(window.get().map((tuple) => tuple.get('n')));
        }
      }
      const failingAt = (bad) =>
        basic((input, collector) => {
          if (before && input.get('n') === bad) throw new FailedError('not now');
          collector.emit(input.record);
        });
      function execute({ record: { n } }, collector) {
        this.context.eventTimers.set(n, n + 100);
        collector.emit({ n });
      }
      const onEventTimer = (_key, collector, atMs) => void collector.emit({ n: atMs });
      const builder = new TopologyBuilder();
      builder.setSpout('in', counter(6));
      builder
        .setBolt('rule', basic(execute, { ...stateful, onEventTimer }))
        .globalGrouping('in')
        .eventTime('n');
      builder.setBolt('audit', failingAt(3)).shuffleGrouping('rule');
      builder.setBolt('gate', failingAt(1)).shuffleGrouping('rule');
      const pairs = () =>
        new Listing().withTumblingWindow({ ms: 2 }).withClosedStart().withTimestampField('n');
      builder.setBolt('window', pairs).globalGrouping('gate');
      return builder.createTopology();
    },
    begin: (run) => run.advance(5000),
  },

  /** Migrated values and collections, exported by two tasks and not yet installed by three. */
  moving: {
    topology(before) {
      function execute({ record: { n } }) {
        this.state.put([n % 5, 'sum'], this.state.get([n % 5, 'sum'], 0) + n);
        this.state.list([n % 5, 'list']).push(n);
        this.state.map([n % 5, 'map']).put(n, 'seen');
        this.state.set([n % 5, 'set']).add(n);
      }
      const builder = new TopologyBuilder();
      const spout = builder.setSpout('in', counter(before ? 10 : 15));
      const keyed = basic(({ record: { n } }, collector) => void collector.emit({ n, key: n % 5 }), {
        fields: ['n', 'key'],
      });
      builder
        .setBolt('sum', basic(execute, stateful), before ? 2 : 3)
        .fieldsGrouping(builder.setBolt('keyed', keyed).shuffleGrouping(spout), ['key'])
        .exactlyOnce()
        .rescalable({ routeOf: ([key]) => [key] })
        .migrateState({ version: 2, migrate: () => 'migrated again' });
      return builder.createTopology();
    },
    async begin(run) {
      await run.advance(1000);
      void run.rescale('sum', 3);
      await run.until(() => /install/.test(run.cloud.state.newest(shapePartition('sum')).move));
    },
  },

  /** One file is sealed and one open, as Parquet. The later deployment writes JSON Lines, elsewhere. */
  files: {
    topology(before) {
      const options = before
        ? { prefix: 'old', format: 'parquet', columns: { n: 'decimal(4,1)' }, rollBytes: 24 }
        : {};
      return chain(counter(before ? 4 : 5), {
        store: () => new S3TableBolt({ bucket: resource('out'), ...options }),
      });
    },
    begin: (run) => run.until(() => run.cloud.state.newest(logPartition('store', 0))),
  },

  /** The first tuple has asked to wait, and the bolt's next turn is booked. */
  paced: {
    topology(before, seen) {
      function execute(input) {
        if (before) throw new FailedError('429', { retryAfter: { minutes: 10 } });
        seen.push([input.get('n'), Math.floor((this.context.now() - VIRTUAL_START_MS) / 100_000)]);
      }
      const keep = basic((input, collector) => void collector.emit(input.record), stateful);
      return chain(counter(before ? 1 : 2), {
        keep,
        call: [basic(execute), (bolt) => bolt.setRateLimit({ perSecond: 0.005 })],
      });
    },
    begin: (run) => run.advance(900),
    reached: (stored) => ackerItems(stored, 0).some(({ notes }) => notes),
  },

  /** Each kind of keyed step has state, and rows wait in a queue of an open stream. */
  streams: {
    topology(before, seen) {
      const builder = new StreamBuilder();
      const rows = builder
        .newStream('in', counter(before ? 6 : 10))
        .map(({ n }) => ({ n, odd: n % 2, third: n % 3 }))
        .withTime('n', { lag: { hours: 1 } });
      const note = (id, stream) => stream.forEach(`${id}-out`, (row) => seen.push([id, row]));
      const byOdd = rows.keyBy('odd');
      const all = (of) => ({ mean: of.avg('n'), thirds: of.countDistinct('third'), top: of.top(1, 'n') });
      const totals = byOdd.aggregate('totals', all);
      note('totals', totals);
      note(
        'table',
        totals.keyBy().aggregate('table', (of) => ({ sum: of.sum('mean') })),
      );
      note(
        'window',
        rows
          .keyBy()
          .window({ tumbling: { ms: 100 } })
          .aggregate('window', all),
      );
      note('distinct', rows.keyBy('odd', 'third').distinct('distinct', { within: { days: 1 } }));
      const seventh = rows.filter(({ n }) => n === 7).keyBy('odd');
      note('join', byOdd.leftJoin('join', seventh, { after: { ms: 4 } }));
      const onRow = ({ n }, scope) => {
        scope.state.push(n);
        scope.setTimer(50);
      };
      const onTimer = (_, scope) => scope.emit({ all: scope.state });
      note('process', byOdd.process('process', { ordered: true, init: () => [], onRow, onTimer }));
      return builder.build();
    },
    begin: (run) => run.until(() => run.cloud.state.newest(logPartition('table', 0))),
  },

  /** The host hangs in the sink, between the two entries of an inline step. */
  inline: {
    conf: { 'stormless.inline': true },
    topology: (before, seen) =>
      chain(counter(3), {
        sum: [
          basic(function (input, collector) {
            this.state.put('sum', this.state.get('sum', 0) + input.get('n'));
            collector.emit({ n: this.state.get('sum') });
          }, stateful),
          (bolt) => bolt.exactlyOnce(),
        ],
        sink: basic(async function (input) {
          if (before) await this.context.sleep(MINUTE_MS);
          seen.push(input.get('n'));
        }),
      }),
    begin: (run) => run.until(() => run.cloud.state.newest(logPartition('sum', 0))),
  },

  /** A Kafka partition has its mark and its lifted hold, and a timer waits for output that a stateful bolt is retrying. */
  held: {
    topology: (before, seen) =>
      chain(() => new KafkaSpout({ cluster: resource('cluster'), topic: 'in', fields: ['n'] }), {
        keep: basic((input, collector) => void collector.emit(input.record), stateful),
        check: basic((input, collector) => {
          if (before && input.get('n') === 1) throw new FailedError('not now');
          collector.emit(input.record);
        }),
        alarms: alarms(5000, ({ n }) => void seen.push(n)),
      }),
    async begin(run) {
      await run.feeds.feed('in', [{ n: 0 }, { n: 1 }]);
      await run.advance(20_000);
    },
  },

  housekeeping: {
    topology: (before) =>
      chain(counter(before ? 3 : 5), {
        sum: basic(function (input) {
          this.state.put('sum', this.state.get('sum', 0) + input.get('n'));
        }, stateful),
      }),
    async begin(run) {
      await run.advance(1000);
      await takeSnapshot(run, 'sum', (retired) => ({
        retired,
        retiredAtMs: run.now() - 61 * MINUTE_MS,
        leaseUntilMs: run.now() + LEASE_MS,
      }));
    },
  },
};
