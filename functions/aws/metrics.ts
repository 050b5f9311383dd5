// CloudWatch's embedded metric format. Metrics go by component and never by task, because each name
// and set of dimensions is billed as a metric of its own.
import { componentKey } from '../../shared/plan/names.js';

export const ENGINE_NAMESPACE = 'Stormless';
export const USER_NAMESPACE = 'Stormless/User';
export const MAX_VALUES_PER_METRIC = 100;

export type EngineMetric = 'Emitted' | 'Acked' | 'Failed' | 'DeadLettered' | 'Latency' | 'Backlog';
/** 1 while some bolt's input waits for room in its state. It goes by topology, so that one alarm serves. */
export const STATE_FULL_METRIC = 'StateFull';
export type Dimensions = Readonly<Record<'Topology' | 'Component', string>>;

/** CloudWatch takes only such names and dimension values. */
export const METRIC_TEXT = /^[!-9;-~][ -~]{0,254}$/;

export function dimensionsOf(topology: string, componentId: string): Dimensions {
  return {
    Topology: topology,
    Component: METRIC_TEXT.test(componentId) ? componentId : componentKey(componentId),
  };
}

function unitOf(namespace: string, name: string): string {
  if (namespace !== ENGINE_NAMESPACE) return 'None';
  return name === 'Latency' || name === 'Backlog' ? 'Milliseconds' : 'Count';
}

export function embeddedMetrics(
  namespace: string,
  dimensions: Partial<Dimensions>,
  values: Readonly<Record<string, number | readonly number[]>>,
  nowMs: number,
): object {
  const Metrics = Object.keys(values).map((Name) => ({ Name, Unit: unitOf(namespace, Name) }));
  const directive = { Namespace: namespace, Dimensions: [Object.keys(dimensions)], Metrics };
  return { _aws: { Timestamp: nowMs, CloudWatchMetrics: [directive] }, ...dimensions, ...values };
}
