import { mapLimited } from '../../../functions/runtime/collections.js';
import { queuesOfTask } from '../../../shared/plan/names.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { taskIndexesOf } from '../../../shared/plan/task-indexes.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import type { Deployed } from '../../operate/find-topology.js';
import { readSourceLagMs } from '../../operate/lag.js';
import { totalOf } from '../../operate/queues.js';
import { readStatus, type Status } from '../../operate/status.js';
import { openLetter } from '../letters.js';
import type { DueList, LookupEntry, OpenLetter, Query, Source, Trace } from '../questions.js';
import type { CommittedView, ComponentView, History, LetterPage, Snapshot } from '../snapshot.js';
import { LastCommits, plannedView } from '../tasks/commits.js';
import { StateReader } from '../tasks/state-reader.js';
import { readBill, UNKNOWN_BILL } from './bill.js';
import { edgesOf, errorsOf, figuresOf } from './from-status.js';
import { readHistories } from './histories.js';
import { LetterPages } from './letter-pages.js';
import { TRACE_SPAN_MS, traceInLogs } from './log-trace.js';

/** CloudWatch has nothing new sooner, and bills each read. */
export const REFRESH_MS = 60_000;
const MINUTE_MS = 60_000;
const WINDOW_MS = 10 * MINUTE_MS;
const READS_AT_ONCE = 8;
/** Enough that one noisy line does not hide the others. */
const ERRORS_PER_COMPONENT = 500;

/** Notes why a figure is missing. */
type Noting = (error: Error) => undefined;

/** Shows a deployed topology. However many pages are open, it reads the figures once a minute; with none, never. */
export class DeployedSource implements Source {
  readonly #topology: Deployed;
  readonly #commits: LastCommits;
  readonly #state: StateReader;
  readonly #letters: LetterPages;
  #reading: Promise<Snapshot> | undefined;
  #paging: Promise<unknown> | undefined;
  #staleAtMs = 0;

  constructor(topology: Deployed) {
    this.#topology = topology;
    this.#commits = new LastCommits(topology);
    this.#state = new StateReader(topology);
    this.#letters = new LetterPages(topology);
  }

  snapshot(): Promise<Snapshot> {
    if (this.#reading && Date.now() < this.#staleAtMs) return this.#reading;
    this.#staleAtMs = Infinity;
    return (this.#reading = this.#read().finally(() => (this.#staleAtMs = Date.now() + REFRESH_MS)));
  }

  /** A deployed topology keeps no sample of trees. `trace` reads one from the logs. */
  tree(): Promise<null> {
    return Promise.resolve(null);
  }

  trace({ id = '' }: Query): Promise<Trace> {
    return traceInLogs(this.#topology, id);
  }

  async dues(query: Query): Promise<DueList> {
    return this.#state.dues(query);
  }

  lookup(query: Query): Promise<LookupEntry[]> {
    return this.#state.lookup(query);
  }

  letters({ from }: Query): Promise<LetterPage> {
    return (this.#paging = this.#letters.page(Number(from)));
  }

  async letter({ id = '' }: Query): Promise<OpenLetter | null> {
    const letter = this.#letters.find(id);
    if (!letter) return null;
    const { plan } = this.#topology;
    // Its tuple was emitted at most the retry age before it was given up.
    const spanMs = Date.now() - letter.failedAtMs + plan.settings.retryAgeMs + TRACE_SPAN_MS;
    return openLetter(plan, id, letter, (tupleId) =>
      traceInLogs(this.#topology, tupleId, spanMs).catch((error: Error) => ({
        trees: [],
        note: error.message,
      })),
    );
  }

  /** Resolves when no read that may hold dead letters is under way. */
  async settled(): Promise<void> {
    await Promise.allSettled([this.#reading, this.#paging]);
  }

  async #read(): Promise<Snapshot> {
    const topology = this.#topology;
    // Metrics begin at a whole minute.
    const spanMs = WINDOW_MS + (Date.now() % MINUTE_MS);
    const status = await readStatus(topology, WINDOW_MS, {
      withLag: false,
      errorsPerComponent: ERRORS_PER_COMPONENT,
    });
    const problems = new Set(status.unknown.map(({ reason }) => reason));
    const noting: Noting = (error) => void problems.add(error.message);
    if (status.deadLetters !== null) this.#letters.recount(status.deadLetters);
    const [histories, committed, bill, deadLetters] = await Promise.all([
      readHistories(topology).catch(noting),
      this.#commits.read().catch(noting),
      readBill(topology, spanMs).catch(noting),
      status.deadLetters === null ? undefined : this.#letters.page(0).catch(noting),
    ]);
    const components: ComponentView[] = [];
    for (const component of upstreamFirst(topology.plan))
      components.push(
        await this.#viewOf(
          component,
          status,
          histories?.get(component.id),
          committed?.get(component.id),
          noting,
        ),
      );
    return {
      name: status.name,
      runId: status.id,
      atMs: Date.now(),
      phase: status.active === null ? 'unknown' : status.active ? 'running' : 'deactivated',
      scope: `Stack ${status.stack} in ${status.region}: the last ${WINDOW_MS / MINUTE_MS} minutes, read once a minute`,
      notices: [...problems].map((reason) => `Some figures are missing. ${reason}`),
      components,
      edges: edgesOf(topology.plan, status, spanMs),
      errors: errorsOf(status),
      deadLetters: deadLetters ?? { count: status.deadLetters ?? undefined, shown: [], skipped: 0 },
      bill: bill ?? UNKNOWN_BILL,
    };
  }

  async #viewOf(
    component: ComponentPlan,
    status: Status,
    history: History | undefined,
    committed: readonly CommittedView[] | undefined,
    noting: Noting,
  ): Promise<ComponentView> {
    const topology = this.#topology;
    const indexes = taskIndexesOf(component);
    const depthOf = (index: number): Promise<number> =>
      topology.queues.depth(queuesOfTask(component, index)).then(totalOf);
    const sources = status.components.find(({ id }) => id === component.id)?.sources ?? [];
    const [backlogs, sourceLagMs] = await Promise.all([
      component.kind === 'bolt' ? mapLimited(indexes, READS_AT_ONCE, depthOf).catch(noting) : undefined,
      readSourceLagMs(topology, component, sources).catch(noting),
    ]);
    return {
      ...plannedView(component),
      ...figuresOf(status, component.id),
      backlog: backlogs?.reduce((sum, backlog) => sum + backlog, 0),
      lagMs: sourceLagMs ?? history?.lagMs.at(-1) ?? undefined,
      history,
      tasks: indexes.map((index) => ({ backlog: backlogs?.[index], ...committed?.[index] })),
    };
  }
}
