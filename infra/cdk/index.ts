export type { BundlingOptions } from '../bundle/bundle-function.js';
export type { BoundResource, ComponentProps, TopologyComponent, TopologyProps } from './props.js';
export { Topology } from './topology.js';
