// Queue names are stored format: a renamed queue loses its messages. They hold component and task
// index, never Storm's task id. A deployment puts its own prefix before each.
import { createHash } from 'node:crypto';
import type { ComponentPlan, InputPlan } from './plan.js';

export const TIMER_QUEUE = 'timers';
export const DEAD_LETTER_QUEUE = 'dead-letters.fifo';
/** With this, the longest name stays within SQS's 80 characters. */
export const MAX_PREFIX_LENGTH = 32;

function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** Safe in queue names, table keys, object keys and IAM patterns, and never the start of another's. */
export function componentKey(componentId: string): string {
  return `${componentId.replace(/[^A-Za-z0-9]/g, '_').slice(0, 16)}-${digest(componentId, 8)}`;
}

/** What the queues of one subscription begin with. */
export function inputQueueStem(boltId: string, input: Pick<InputPlan, 'source' | 'stream'>): string {
  return `${componentKey(boltId)}-${digest(JSON.stringify([input.source, input.stream]), 8)}-`;
}

export function inputQueue(boltId: string, input: InputPlan, taskIndex: number): string {
  return `${inputQueueStem(boltId, input)}${taskIndex}.fifo`;
}

/** Where a task gets its ticks and wake-ups. A bolt with no input has a wake queue, as a spout does. */
export function controlQueue(component: ComponentPlan, taskIndex: number): string {
  const [first] = component.inputs;
  if (first) return inputQueue(component.id, first, taskIndex);
  return `${componentKey(component.id)}-wake-${taskIndex}.fifo`;
}

export function queuesOfTask(component: ComponentPlan, taskIndex: number): string[] {
  if (component.host !== undefined) return [];
  if (component.inputs.length === 0) return [controlQueue(component, taskIndex)];
  return component.inputs.map((input) => inputQueue(component.id, input, taskIndex));
}

export function taskIndexOfQueue(queue: string): number {
  return Number(/-(\d+)\.fifo$/.exec(queue)?.[1]);
}

/** The state-table partition of a task's log, and the folder of its blobs under `state/`. */
export function logPartition(componentId: string, taskIndex: number): string {
  return `${componentKey(componentId)}/${taskIndex}`;
}

/** The state-table partition that says how a stateful component's state is divided among tasks. */
export function shapePartition(componentId: string): string {
  return `${componentKey(componentId)}/shape`;
}

/** Names one input of a bolt. The name is stored, and shown in the log. */
export function inputName(source: string, stream: string): string {
  return `stream "${stream}" of "${source}"`;
}

/** The length of the hash that names a two-phase sink's file or an S3 sink's object. */
export const NAME_DIGITS = 32;
