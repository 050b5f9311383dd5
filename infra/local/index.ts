export { completeTopology } from './complete-topology.js';
export { LocalCluster } from './local-cluster.js';
export type { RunningTopology } from './local-topology.js';
export type { ResourceContents } from './resources/index.js';
export type { DeadLetter, TopologyResults } from './results.js';
export type { Usage } from './services/meter.js';
export { testBolt, type BoltTest } from './test-bolt.js';
