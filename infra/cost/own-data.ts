// A scheduled spout reads as fast as it can, and may soon run dry. So what it emits is recorded once,
// and a stand-in emits that again at the rate.
import type { Tap } from '../../functions/runtime/ports.js';
import { TopologyError } from '../../shared/base/errors.js';
import type { SpoutOutputCollector } from '../../shared/model/collectors.js';
import type { Spout } from '../../shared/model/components.js';
import type { Config } from '../../shared/model/context.js';
import { StormTopology } from '../../shared/model/topology.js';
import { DEFAULT_STREAM } from '../../shared/model/tuple.js';
import { TRAITS, type HasTraits, type Traits } from '../../shared/plan/traits.js';
import { startLocalRun } from '../local/local-run.js';
import { StandInSpout } from '../local/stand-in-spout.js';
import type { Arrivals } from './arrivals.js';
import { silenced } from './silenced.js';

export const MAX_SAMPLE_RECORDS = 50_000;
/** How long a spout is given to fill its sample, on the run's clock. */
const RECORDING_MS = 30_000;

export interface Emit {
  readonly taskId: number | undefined;
  readonly stream: string;
  readonly values: object;
  readonly tracked: boolean;
}

/** The same topology with these spouts made another way. */
export function replaceSpouts(
  topology: StormTopology,
  ids: Iterable<string>,
  make: (id: string, original: Spout) => Spout,
): StormTopology {
  const replaced = new Set(ids);
  const specs = topology.components.map((spec) =>
    replaced.has(spec.id)
      ? { ...spec, make: () => make(spec.id, topology.instantiate(spec.id) as Spout) }
      : spec,
  );
  return new StormTopology(specs, topology.conf);
}

function recorder(collector: SpoutOutputCollector, emits: Emit[]): SpoutOutputCollector {
  const emit = (taskId: number | undefined, ...args: unknown[]): readonly number[] => {
    const named = typeof args[0] === 'string' ? args : [DEFAULT_STREAM, ...args];
    const [stream, values, id] = named as [string, object, unknown];
    const taskIds = send(collector, { taskId, stream, values }, id);
    // A spout may fill the same object again for its next tuple.
    const copy = Array.isArray(values) ? [...(values as unknown[])] : { ...values };
    const tracked = id !== undefined && id !== null;
    if (emits.length < MAX_SAMPLE_RECORDS) emits.push({ taskId, stream, values: copy, tracked });
    return taskIds;
  };
  return {
    emit: (...args: unknown[]) => emit(undefined, ...args),
    emitDirect: emit,
    reportError: (error) => collector.reportError(error),
    flush: () => collector.flush(),
  };
}

function send(
  to: SpoutOutputCollector,
  { taskId, stream, values }: Omit<Emit, 'tracked'>,
  id: unknown,
): readonly number[] {
  return taskId === undefined ? to.emit(stream, values, id) : to.emitDirect(taskId, stream, values, id);
}

/** Runs the topology for a moment, and keeps what these spouts emit. */
export async function recordSpouts(
  topology: StormTopology,
  conf: Config,
  ids: readonly string[],
): Promise<Map<string, Emit[]>> {
  const samples = new Map(ids.map((id) => [id, [] as Emit[]]));
  const recorded = replaceSpouts(topology, ids, (id, spout) => {
    const open = spout.open?.bind(spout);
    spout.open = (own, context, collector) => open?.(own, context, recorder(collector, samples.get(id)!));
    return spout;
  });
  const run = startLocalRun(recorded, { conf, write: () => {} });
  const endMs = run.now() + RECORDING_MS;
  const isFull = (): boolean => [...samples.values()].every(({ length }) => length === MAX_SAMPLE_RECORDS);
  run.cloud.scheduler.at(endMs, () => {});
  await silenced(() => run.until(() => isFull() || run.now() >= endMs).finally(() => run.stop()));
  const [dry] = [...samples].find(([, { length }]) => length === 0) ?? [];
  if (dry === undefined) return samples;
  const error = run.errors().find(({ component }) => component === dry)?.error;
  const fix =
    error instanceof Error
      ? `It threw: ${error.message}`
      : 'Point it at some data, with -c if it takes its source from there.';
  throw new TopologyError(`"${dry}" emitted nothing, so there is no sample to price. ${fix}`);
}

/** What the tasks of one stand-in share. */
export interface Pacing {
  readonly emits: readonly Emit[];
  readonly arrivals: Arrivals;
  /** How many have been acked, or emitted with no message id. */
  settled: number;
}

export class PacedSpout extends StandInSpout {
  readonly #original: Spout & HasTraits;
  readonly #pacing: Pacing;

  constructor(original: Spout, pacing: Pacing) {
    super(original);
    this.#original = original;
    this.#pacing = pacing;
    // A spout with an `ack` is asked for more after each one, which makes more batches.
    if (original.ack) this.ack = () => {};
  }

  [TRAITS](conf: Config): Traits {
    return { trigger: this.#original[TRAITS]?.(conf).trigger, globalIds: true };
  }

  protected rowsBy(nowMs: number): number {
    return this.#pacing.arrivals.by(nowMs);
  }

  protected emitRow(index: number, collector: SpoutOutputCollector): void {
    const { emits } = this.#pacing;
    const emit = emits[index % emits.length]!;
    send(collector, emit, emit.tracked ? index : undefined);
    if (!emit.tracked) this.#pacing.settled++;
  }
}

/** Counts the acks of the stand-ins, by their spouts' ids. */
export function ackCounter(pacings: ReadonlyMap<string, Pacing>): Tap {
  return {
    follows: () => false,
    emitted() {},
    failed() {},
    acked({ component }) {
      const pacing = pacings.get(component);
      if (pacing) pacing.settled++;
    },
  };
}
