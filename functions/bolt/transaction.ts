// What a stateful pass has done and not yet committed. A failed tuple leaves nothing in it.
import { Emission } from '../../shared/wire/emission.js';
import { NO_EDGE } from '../../shared/wire/envelope.js';
import { hashParts, setCounted, type Hash96 } from '../../shared/wire/lineage.js';
import type { Provenance } from '../../shared/wire/provenance.js';
import type { Frozen } from '../../shared/wire/values.js';
import type { Failure, FailureNote } from '../acker/failures.js';
import { EmitCounts } from '../emit/emit-counts.js';
import { NO_TARGETS, type Parentage, type Route, type Targets } from '../emit/route.js';
import { parentageOf } from '../execute/buffered-output.js';
import type { InboundTuple } from '../execute/inbound-tuple.js';
import type { Effects, EnvelopeInput } from '../execute/input.js';
import type { Relief } from '../execute/operator.js';
import type { Pass } from '../execute/pass.js';
import type { InputCursor } from '../log/changes.js';
import type { Ledger } from '../log/ledger.js';
import type { TaskLog } from '../log/log.js';
import type { Ownership } from '../log/ownership.js';
import type { StateDraft } from '../log/state-draft.js';
import { bufferedFromMs, Buffering } from '../progress/buffering.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Outbox } from '../send/outbox.js';
import { leadsToEventTime } from '../send/readers.js';
import { Deduplication } from './deduplication.js';
import type { Shortage } from './fullness.js';
import { misrouting } from './moving/strays.js';
import { Provenances } from './provenances.js';

const MAX_EMISSIONS = 250_000;
const MAX_EMITTED_BYTES = 16 * 2 ** 20;

interface Observation {
  readonly route: Route;
  readonly emission: Emission;
  readonly parentage: Parentage;
}

export class Transaction implements Effects {
  /** Undefined for a bolt that remembers no ids. */
  readonly deduplication: Deduplication | undefined;
  /** Undefined unless event time below must wait for what the bolt keeps. */
  readonly buffering: Buffering | undefined;
  /** Those with a receiver. */
  readonly emissions: Emission[] = [];
  /** What earlier commits said of envelopes that have come again. */
  readonly earlierFailures = new Map<EnvelopeInput, readonly FailureNote[]>();
  /** The envelopes that were not for this task. */
  readonly misrouted: EnvelopeInput[] = [];
  hops = 0;
  bornAtMs: number;
  readonly #invocation: Invocation;
  readonly #ledger: Ledger;
  readonly #ownership: Ownership;
  readonly #series: Hash96;
  readonly #counts = new EmitCounts();
  readonly #observations: Observation[] = [];
  /** The routes of the emits of the tuple under way, which count only if it succeeds. */
  readonly #uncounted: Route[] = [];
  #uncountedLength = 0;
  readonly #provenances: Provenances | undefined;
  #onBackEdge = false;
  #emitted = 0;
  #emittedBytes = 0;
  #savedEmissions = 0;
  #savedObservations = 0;

  /** `busy` says why it takes no input, other than from a cycle. */
  constructor(
    invocation: Invocation,
    { ledger, sequence, ownership }: TaskLog,
    readonly draft: StateDraft,
    readonly busy: Failure | undefined,
    readonly isAhead: Outbox['isAhead'],
  ) {
    this.#invocation = invocation;
    this.#ledger = ledger;
    this.#ownership = ownership;
    // Ids follow from the log entry that this hopes to become, so no two commits share any.
    this.#series = hashParts(invocation.origin, sequence + 1);
    const { dedupHorizonMs } = invocation.component;
    if (dedupHorizonMs !== undefined)
      this.deduplication = new Deduplication(invocation, ledger, dedupHorizonMs);
    this.buffering = Buffering.of(invocation, ledger);
    this.bornAtMs = Math.min(invocation.now(), bufferedFromMs(ledger.notes.buffered) ?? Infinity);
    if (leadsToEventTime(invocation)) this.#provenances = new Provenances(invocation.component);
  }

  get full(): boolean {
    return this.emissions.length >= MAX_EMISSIONS || this.#emittedBytes >= MAX_EMITTED_BYTES;
  }

  open(asked: EnvelopeInput): EnvelopeInput {
    const { envelope } = asked;
    const earlier = this.#ledger.cursors.get(envelope.edge.id);
    this.#onBackEdge = asked.onBackEdge ?? false;
    const data = { ...asked, from: earlier?.cursor ?? 0, edge: envelope.edge };
    if (earlier) this.earlierFailures.set(data, earlier.failures);
    this.hops = Math.max(this.hops, envelope.hops);
    for (const root of envelope.roots) this.bornAtMs = Math.min(this.bornAtMs, root.bornAtMs);
    return data;
  }

  misrouting(data: EnvelopeInput, routedAmong: number | undefined): Failure | undefined {
    const failure = misrouting(this.#invocation, this.#ownership, routedAmong);
    if (failure) this.misrouted.push(data);
    return failure;
  }

  isRepeat(tuple: InboundTuple): boolean {
    return this.deduplication?.isRepeat(tuple) ?? false;
  }

  refusalOf({ root }: InboundTuple): Failure | undefined {
    // Nobody would send an untracked tuple again, and refusing a cycle's own would leave its outbox full for ever.
    if (!root || this.#onBackEdge) return undefined;
    if (this.#provenances && this.isAhead(root.provenance)) {
      const reason = `Bolt "${this.#invocation.component.id}" is busy: a window below it has no room for this input yet.`;
      return { kind: 'busy', reason };
    }
    return this.busy ?? this.deduplication?.refusalOf(root);
  }

  begin(tuple?: InboundTuple): void {
    this.draft.subject = tuple;
    this.#countEmits();
    this.draft.savepoint();
    this.#savedEmissions = this.emissions.length;
    this.#savedObservations = this.#observations.length;
  }

  end(tuple: InboundTuple): void {
    if (tuple.status === 'failed') this.undo();
    else if (tuple.block.isData) this.deduplication?.remember(tuple);
    if (this.#provenances) this.#trace(this.#provenances.ofTuple(tuple));
    this.buffering?.end(tuple);
    this.draft.refusal = undefined;
  }

  fired(dueMs: number | undefined, isEarly: boolean): void {
    if (this.emissions.length === this.#savedEmissions) return;
    this.#trace(dueMs === undefined ? undefined : this.#provenances?.ofFiring(dueMs, isEarly));
  }

  undo(): void {
    this.draft.undo();
    this.emissions.length = this.#savedEmissions;
    this.#observations.length = this.#savedObservations;
    this.#uncountedLength = 0;
  }

  emit(
    route: Route,
    values: Frozen[],
    direct: Targets | undefined,
    anchor: InboundTuple,
    more: readonly InboundTuple[],
    keptIds?: readonly string[],
  ): Targets {
    this.#uncounted[this.#uncountedLength++] = route;
    const parentage = route.observed && parentageOf(route, anchor, more, keptIds);
    if (!route.hasSubscribers && !parentage) return NO_TARGETS;
    const emission = new Emission(route.stream, values, true, undefined, direct?.channels[0]?.address);
    setCounted(emission, this.#series, this.#emitted++);
    const targets = direct ?? route.choose(values, emission, 0);
    emission.targets = targets;
    if (targets.channels.length > 0 || targets.steps) {
      this.emissions.push(emission);
      this.#emittedBytes += route.row.sizeBytes;
    }
    if (parentage) this.#observations.push({ route, emission, parentage });
    return targets;
  }

  /** How far the pass got with each envelope, for when one is delivered again. */
  cursorsOf(pass: Pass, failures: readonly FailureNote[]): InputCursor[] {
    return [...pass.cursors].flatMap(([data, cursor]) => {
      if (cursor === data.from || data.edge === NO_EDGE) return [];
      const rootIds = new Set(data.envelope.roots.map(({ id }) => id));
      const all = [
        ...(this.earlierFailures.get(data) ?? []),
        ...failures.filter(({ rootId }) => rootIds.has(rootId)),
      ];
      return { edgeId: data.edge.id, cursor, atMs: this.#invocation.now(), failures: all };
    });
  }

  /** Why input has had to wait for room, if it has. `relief` is what the operator foresees. */
  shortage(relief: Relief = { atMs: Infinity }): Shortage | undefined {
    const { shortage: reason } = this.draft;
    if (reason === undefined) return this.deduplication?.shortage;
    return { reason, relief: { ...relief, atMs: Math.min(relief.atMs, this.draft.nextExpiryMs) } };
  }

  /** After the commit. */
  publish(): void {
    this.#countEmits();
    this.#counts.addTo(this.#invocation);
    for (const { route, emission, parentage } of this.#observations)
      route.observe(emission.values, emission, 0, emission.targets as Targets, parentage);
  }

  /** For the emits since `begin`. */
  #trace(provenance: Provenance | undefined): void {
    const { emissions } = this;
    for (let at = this.#savedEmissions; at < emissions.length; at++) emissions[at]!.provenance = provenance;
  }

  #countEmits(): void {
    while (this.#uncountedLength > 0) this.#counts.add(this.#uncounted[--this.#uncountedLength]!);
  }
}
