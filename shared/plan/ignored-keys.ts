/** Storm's keys that mean nothing here, by how they begin. The first match gives the reason. */
export const IGNORED_KEYS: readonly { readonly prefixes: readonly string[]; readonly reason: string }[] = [
  {
    prefixes: ['topology.component.resources.', 'topology.component.cpu.', 'topology.worker.max.heap.'],
    reason: 'a function is sized by `stormless.memory.mb` alone',
  },
  {
    prefixes: ['topology.worker.', 'topology.environment', 'worker.'],
    reason: 'workers are Lambda execution environments, not JVMs',
  },
  {
    prefixes: [
      'topology.kryo.',
      'topology.skip.missing.kryo.',
      'topology.fall.back.on.java.',
      'topology.tuple.serializer',
    ],
    reason: 'values need no serializer, and a class is made known by `registerClass`',
  },
  {
    prefixes: [
      'topology.executor.',
      'topology.transfer.',
      'topology.producer.',
      'topology.batch.',
      'topology.flush.',
      'topology.disruptor.',
      'storm.messaging.',
    ],
    reason: 'tuples travel through SQS, in batches that size themselves',
  },
  {
    prefixes: [
      'topology.backpressure.',
      'topology.spout.wait.',
      'topology.bolt.wait.',
      'topology.sleep.spout.',
    ],
    reason: 'an idle function does not run, and backpressure is always on',
  },
  {
    prefixes: ['topology.disable.loadaware.', 'topology.localityaware.'],
    reason: 'no two tasks share a process, so shuffling is always even',
  },
  { prefixes: ['topology.state.'], reason: 'state is committed to DynamoDB with each batch of tuples' },
  {
    prefixes: ['topology.bolts.'],
    reason: "windows are set by a windowed bolt's own methods, such as `withWindow`",
  },
  {
    prefixes: ['topology.metrics.', 'topology.builtin.metrics.', 'topology.stats.', 'topology.eventlogger.'],
    reason: 'metrics and logs go to CloudWatch',
  },
  {
    prefixes: [
      'topology.scheduler.',
      'topology.priority',
      'topology.isolate.',
      'topology.ras.',
      'nimbus.',
      'supervisor.',
      'storm.zookeeper.',
      'storm.cluster.',
      'storm.local.',
    ],
    reason: 'there is no cluster to run or to schedule on',
  },
];
