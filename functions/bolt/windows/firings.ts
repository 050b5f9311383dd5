// Fires due windows, earliest first, for as long as a pass has time. A window leaves the state only once its
// `execute` has succeeded or it is dead-lettered. One that fails holds back its own key, and no other.
import { DueQueue, type Due } from '../../../shared/windows/due-queue.js';
import { AT_FLUSH, READY, type Firing } from '../../../shared/windows/series.js';
import { FiringWindow } from '../../../shared/windows/tuple-window.js';
import type { WorkName } from '../../acker/deaths.js';
import type { Failure } from '../../acker/failures.js';
import { deadLetterOf } from '../../emit/dead-letters.js';
import { RETRY_RANGE_MS } from '../../execute/operator.js';
import type { Pass, Step } from '../../execute/pass.js';
import type { FiringRetry } from '../../log/notes.js';
import { backoffMs } from '../../runtime/retrying.js';
import type { Workings } from './intake.js';

/** With this many keys failing it is an outage, and no others are tried. */
const MAX_FAILING_KEYS = 64;

export class Firings {
  readonly #step: Step;
  readonly #workings: Workings;
  readonly #retries: Map<string, FiringRetry>;
  /** Its `execute` was still running at the cutoff. */
  #unfinished: { name: string; firing: Firing } | undefined;

  constructor(step: Step, workings: Workings) {
    this.#step = step;
    this.#workings = workings;
    this.#retries = new Map(workings.notes.troubles?.map((trouble) => [trouble.name, trouble]));
    for (const name of this.#retries.keys()) workings.contents.parked.add(name);
  }

  get inOutage(): boolean {
    return this.#retries.size >= MAX_FAILING_KEYS;
  }

  get nextRetryMs(): number {
    return Math.min(...[...this.#retries.values()].map(({ retryAtMs }) => retryAtMs));
  }

  async run(pass: Pass, dues: Due[], limitMs: number): Promise<void> {
    const { invocation, budget } = this.#step;
    const { contents } = this.#workings;
    const retries = [...this.#retries.values()].filter(({ retryAtMs }) => retryAtMs <= invocation.now());
    const agenda = new DueQueue([
      ...dues.filter(({ name }) => !this.#retries.has(name)),
      ...retries.map(({ name }) => ({ name, dueMs: READY })),
    ]);
    // The first always fires, or steady input could starve them all.
    for (let due = agenda.take(), first = true; due; due = agenda.take(), first = false) {
      budget.waited();
      if (!pass.ready || pass.execution.effects.full || !(budget.mayStart() || first)) return;
      if (this.inOutage && !this.#retries.has(due.name)) return;
      const name = contents.isWaitingTuple(due.name) ? this.#release(due) : await this.#fire(pass, due);
      const dueMs = name === undefined || this.#retries.has(name) ? undefined : contents.series(name).dueMs();
      if (dueMs !== undefined && dueMs <= limitMs) agenda.add({ name: name!, dueMs });
    }
  }

  conclude({ execution }: Pass): void {
    if (this.#unfinished) this.#settle(this.#unfinished.name, this.#unfinished.firing, execution.lastFailure);
    this.#workings.notes.troubles = this.#retries.size > 0 ? [...this.#retries.values()] : undefined;
  }

  #release({ name, dueMs }: Due): string {
    this.#close(dueMs);
    return this.#workings.contents.release(name);
  }

  /** Returns the name if the series has moved on. */
  async #fire(pass: Pass, { name, dueMs: filedMs }: Due): Promise<string | undefined> {
    const { contents, spec } = this.#workings;
    const { execution } = pass;
    const series = contents.series(name);
    const dueMs = series.dueMs();
    // A series is put on the agenda for each tuple released to it.
    if (dueMs === undefined || (dueMs !== filedMs && !this.#retries.has(name))) return undefined;
    const firing = series.next();
    execution.lastFailure = undefined;
    if (!firing.empty) {
      this.#close(dueMs);
      const window = new FiringWindow(firing, contents.keyOf(name), spec.aggregator !== undefined);
      const identity = (): WorkName => ['window', name, dueMs, firing.id];
      await pass.fire(identity, (stand) => this.#step.task.fireWindow(window, stand));
      window.close();
    }
    if (pass.ready) this.#settle(name, firing, execution.lastFailure);
    else this.#unfinished = { name, firing };
    return pass.ready ? name : undefined;
  }

  #close(dueMs: number): void {
    const { notes } = this.#workings;
    if (dueMs > (notes.closedMs ?? READY) && dueMs < AT_FLUSH) notes.closedMs = dueMs;
  }

  #settle(name: string, firing: Firing, failure: Failure | undefined): void {
    const { invocation } = this.#step;
    const { contents, deadLetters, notes, draft } = this.#workings;
    if (failure) {
      const nowMs = invocation.now();
      const { sinceMs: firstMs = nowMs, attempts = 0 } = this.#retries.get(name) ?? {};
      const sinceMs = failure.kind === 'busy' ? nowMs : firstMs;
      if (failure.kind !== 'permanent' && nowMs - sinceMs < invocation.plan.settings.retryAgeMs) {
        const retryAtMs = nowMs + backoffMs(attempts, ...RETRY_RANGE_MS, invocation.ports.random);
        this.#retries.set(name, { name, sinceMs, attempts: attempts + 1, retryAtMs });
        return void contents.parked.add(name);
      }
      const values = {
        key: contents.keyOf(name),
        startMs: firing.startMs,
        endMs: firing.endMs,
        ...firing.remains(),
      };
      deadLetters.push(deadLetterOf(values, failure.reason, `${notes.arrivals}/${deadLetters.length}`));
    }
    const series = contents.series(name);
    draft.exemptBytes -= series.expiredBytes();
    firing.finish();
    draft.exemptBytes += series.expiredBytes();
    this.#retries.delete(name);
    contents.parked.delete(name);
  }
}
