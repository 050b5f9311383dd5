/** Shorthand for the scenarios. By default a component declares one field, `value`. */
import type { BoltSpec, Emit, Input, SpoutSpec, Step, Stream } from '../scenario.js';

export const stream = (id: string | null = 'default', ...fields: string[]): Stream => ({
  id,
  fields: fields.length > 0 ? fields : ['value'],
});

export const from = (
  source: string,
  grouping: Input['grouping'] = 'shuffle',
  more: Partial<Input> = {},
): Input => ({
  from: source,
  grouping,
  ...more,
});

/** One tuple for each value, with that value as its message id. */
export const tracked = (...values: unknown[]): Emit[] =>
  values.map((value) => ({ values: [value], id: String(value) }));

export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

export const ACK: Step = { op: 'ack' };
export const FAIL: Step = { op: 'fail' };
export const EMIT: Step = { op: 'emit' };
export const HOLD: Step = { op: 'hold' };

export const SHORT_TIMEOUT = { 'topology.message.timeout.secs': 6 };

export const spout = (script: Emit[], more: Partial<SpoutSpec> = {}): SpoutSpec => ({
  id: 'spout',
  kind: 'spout',
  streams: [stream()],
  script,
  ...more,
});

export const bolt = (
  id: string,
  input: string | Input,
  script: Step[],
  more: Partial<BoltSpec> = {},
): BoltSpec => ({
  id,
  kind: 'rich',
  inputs: [typeof input === 'string' ? from(input) : input],
  streams: [stream()],
  script,
  ...more,
});

export const basic = (id: string, input: string | Input, script: Step[]) =>
  bolt(id, input, script, { kind: 'basic' });

export const sink = (input: string | Input, more: Partial<BoltSpec> = {}) => bolt('sink', input, [ACK], more);

/** Fails the tuple with this value and acks the rest. */
export const failing = (value: unknown, input: string | Input) =>
  sink(input, {
    script: [
      { op: 'fail', when: value },
      { op: 'ack', unless: value },
    ],
  });
