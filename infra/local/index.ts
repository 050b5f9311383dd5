export { completeTopology, type CompleteTopologyOptions } from './complete-topology.js';
export type { Faults } from './faults/faults.js';
export type { FeedOptions } from './feeds/feed.js';
export { LocalCluster, type LocalClusterOptions } from './local-cluster.js';
export type { RunningTopology } from './local-topology.js';
export type { ResourceContents } from './resources/index.js';
export type { DeadLetter, TopologyResults } from './results.js';
export type { Usage } from './services/meter.js';
export { testBolt, type BoltTest, type TestBoltOptions } from './test-bolt.js';
