// S3 and EventBridge reach their spout through a standard queue of the topology's own.
import { componentKey } from '../../../../shared/plan/names.js';
import type { ComponentPlan } from '../../../../shared/plan/plan.js';

/** Lambda needs a moment to delete a batch after its invocation has ended. */
const MARGIN_SECS = 10;

export function sourceQueue(spoutId: string): string {
  return `${componentKey(spoutId)}-source`;
}

/** No longer than is safe, since a large object waits this long between two invocations. */
export function sourceVisibilitySecs({ settings }: ComponentPlan, batchWindowSecs: number): number {
  return settings.timeoutMs / 1000 + batchWindowSecs + MARGIN_SECS;
}
