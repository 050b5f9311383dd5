// Tells a task's event clock of the timestamps in a pass: once for each run of tuples with one envelope and one root.
import { inputName } from '../../shared/plan/names.js';
import type { EventClock } from '../../shared/windows/event-clock.js';
import { UNTRACKED } from '../../shared/windows/input-clock.js';
import type { Provenance } from '../../shared/wire/provenance.js';
import type { InboundTuple } from '../execute/inbound-tuple.js';
import type { Step } from '../execute/pass.js';
import type { WatermarkNotes } from '../log/watermark-notes.js';

/** Tuples that are older than this when they come are part of a backlog. */
export const PROMPT_MS = 5000;

export class Hearing {
  /** The first tuple of the latest run, and the run's greatest timestamp. */
  #first: InboundTuple | undefined;
  #greatestMs = -Infinity;

  constructor(
    private readonly step: Step,
    private readonly clock: EventClock,
    private readonly notes: WatermarkNotes,
    private readonly isShortOfRoom: () => boolean,
  ) {}

  hear(tuple: InboundTuple, atMs: number): void {
    this.turnTo(tuple);
    this.#first ??= tuple;
    if (atMs > this.#greatestMs) this.#greatestMs = atMs;
  }

  /** Ends the run, unless this tuple continues it. */
  turnTo({ block, root }: InboundTuple): void {
    if (this.#first?.block !== block || this.#first.root !== root) this.endRun();
  }

  endRun(): void {
    const tuple = this.#first;
    if (!tuple) return;
    const { root } = tuple;
    const { clock, notes, step } = this;
    const nowMs = Math.floor(step.invocation.now());
    notes.firstHeardAtMs ??= nowMs;
    if (root && root.bornAtMs < nowMs - PROMPT_MS) notes.backlogAtMs = nowMs;
    for (const { source, stream } of step.invocation.component.inputs)
      clock.expect(inputName(source, stream), nowMs);
    const { origin, position } = root?.provenance ?? root ?? { origin: UNTRACKED, position: 0n };
    const greatestMs = this.#greatestMs;
    const reachedMs = Math.min(greatestMs, this.#unreadFromMs(root?.provenance));
    clock.expect(inputOf(tuple), nowMs).hear({ origin, position, greatestMs, reachedMs }, nowMs);
    this.#first = undefined;
    this.#greatestMs = -Infinity;
  }

  #unreadFromMs(provenance: Provenance | undefined): number {
    const { unreadFromMs = Infinity } = provenance ?? {};
    if (unreadFromMs !== 'unknown') return unreadFromMs;
    if (!this.isShortOfRoom()) return -Infinity;
    const { task } = this.step;
    task.warnOnce(
      'unread files',
      () =>
        `Bolt "${task.componentId}" has filled half of its state, so it stops waiting for unread files, and takes them to ` +
        "follow each other in time. If they cover the same hours, give the spout's rows the bolt's timestamp field, or raise the lag.",
    );
    return Infinity;
  }
}

export function inputOf({ source }: InboundTuple): string {
  return inputName(source.component, source.stream);
}
