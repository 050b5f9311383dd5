import { RefusedError } from '../../../functions/runtime/ports.js';
import type { Meter } from './meter.js';

export interface MockOptions {
  readonly now: () => number;
  readonly meter: Meter;
}

/** A mock's request takes effect at once, and its refusal is a rejection. */
export function answer<T>(work: () => T): Promise<T> {
  return new Promise((resolve) => resolve(work()));
}

export function requireRange(what: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new RefusedError(`${what} must be from ${least} to ${most}, but is ${value}.`);
}
