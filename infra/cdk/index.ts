export type { ComponentProps, TopologyComponent, TopologyProps } from './props.js';
export { Topology } from './topology.js';
