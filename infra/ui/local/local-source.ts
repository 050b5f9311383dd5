import { randomUUID } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import type { TaskRef } from '../../../functions/runtime/ports.js';
import type { TupleEvent } from '../../../functions/runtime/tuple-events.js';
import { FailedError } from '../../../shared/base/failed-error.js';
import type { Plan } from '../../../shared/plan/plan.js';
import { count, dollars, seconds } from '../../common/text.js';
import type { LocalRunOptions } from '../../local/local-run-options.js';
import type { LocalRun } from '../../local/local-run.js';
import { dollarsByService } from '../../local/services/meter.js';
import { localTarget } from '../../operate/local-target.js';
import { openLetter } from '../letters.js';
import type { DueList, LookupEntry, OpenLetter, Query, Source, Trace, TreeView } from '../questions.js';
import { RecentErrors } from '../recent-errors.js';
import type { BillView, CommittedView, ComponentView, LetterPage, Snapshot } from '../snapshot.js';
import { LastCommits } from '../tasks/commits.js';
import { StateReader } from '../tasks/state-reader.js';
import { clip } from '../text.js';
import { viewOfThrown } from '../thrown.js';
import { unloadedSnapshot } from '../unloaded.js';
import { RunFigures } from './figures.js';
import { HotKeys } from './hot-keys.js';
import { LetterPages } from './letter-pages.js';
import { SAMPLE_PERIOD_MS } from './samples.js';
import { TREES_KEPT, TupleTrees } from './tuple-trees.js';

const NO_TUPLES =
  'Tuple trees and hot keys are not shown, because tuples do not cross threads. Set topology.workers to 1 to see them.';
const MATCHES_SHOWN = 5;

/** What can be read only once the run has started. */
interface Readers {
  readonly run: LocalRun;
  readonly startMs: number;
  readonly figures: RunFigures;
  readonly commits: LastCommits;
  readonly state: StateReader;
  readonly letters: LetterPages;
}

function billOf(run: LocalRun): BillView {
  const usage = run.usage();
  return {
    total: dollars(usage.dollars),
    lines: dollarsByService(usage).map(([what, amount]) => ({ what, amount: dollars(amount) })),
    caveat: 'What this run would have cost on AWS so far. Storage, logs and metrics are extra.',
  };
}

/** Shows a run on this machine. Start the run with `options`, then hand it to `follow`. */
export class LocalSource implements Source {
  readonly options: Pick<LocalRunOptions, 'tap' | 'onError' | 'monitor'>;
  readonly #runId = randomUUID();
  readonly #traced: readonly string[];
  readonly #trees: TupleTrees;
  readonly #hotKeys: HotKeys;
  readonly #errors = new RecentErrors();
  #started: Readers | undefined;
  #sampling: NodeJS.Timeout | undefined;
  #phase: Snapshot['phase'] = 'running';
  #ended: { readonly realMs: number; readonly runMs: number; readonly failure?: string } | undefined;

  /** The message ids in `traced` are followed from the start. If there are any, the run uses no worker threads. */
  constructor(plan: Plan, traced: readonly string[] = []) {
    const trees = (this.#trees = new TupleTrees(plan));
    const hotKeys = (this.#hotKeys = new HotKeys(plan));
    this.#traced = traced;
    for (const id of traced) trees.follow(id);
    const tap = {
      follows: trees.follows.bind(trees),
      executing: hotKeys.add.bind(hotKeys),
      traced: this.#hear.bind(this),
    };
    this.options = {
      tap: plan.settings.workers === 1 || traced.length > 0 ? tap : undefined,
      onError: ({ component, phase, error }) =>
        this.#errors.add(component, phase, viewOfThrown(error), Date.now()),
      monitor: { activity: (task, activity) => this.#started?.figures.hear(task, activity) },
    };
  }

  follow(run: LocalRun): void {
    // Time stands still for a run that has ended, or every task would soon look overdue.
    const target = { ...localTarget(run, 'this run'), now: () => this.#ended?.runMs ?? run.now() };
    const figures = new RunFigures(run, target.now);
    this.#started = {
      run,
      figures,
      startMs: performance.now(),
      commits: new LastCommits(target),
      state: new StateReader(target),
      letters: new LetterPages(run),
    };
    this.#sampling = setInterval(() => figures.sample(), SAMPLE_PERIOD_MS).unref();
  }

  draining(): void {
    this.#phase = 'draining';
  }

  end(failure?: string): void {
    clearInterval(this.#sampling);
    this.#started?.figures.sample();
    this.#phase = failure === undefined ? 'ended' : 'failed';
    this.#ended = { realMs: performance.now(), runMs: this.#started?.run.now() ?? 0, failure };
  }

  async snapshot(): Promise<Snapshot> {
    const failure = this.#ended?.failure;
    if (!this.#started) return unloadedSnapshot(failure);
    const { run, figures, commits, letters, startMs } = this.#started;
    const [committed, deadLetters] = await Promise.all([commits.read(), letters.page()]);
    const clock = run.cloud.scheduler.virtual ? ', with waits skipped and latencies modelled' : '';
    return {
      name: run.plan.settings.name,
      runId: this.#runId,
      atMs: this.#ended?.runMs ?? run.now(),
      phase: this.#phase,
      scope: `${seconds((this.#ended?.realMs ?? performance.now()) - startMs)} on this machine, against mocks of AWS${clock}`,
      notices: [...(failure ? [clip(failure)] : []), ...(this.options.tap ? [] : [NO_TUPLES])],
      edges: figures.edges(),
      errors: this.#errors.views(),
      roots: this.options.tap && this.#trees.roots(),
      bill: billOf(run),
      components: figures.components().map((view) => this.#withTasks(view, committed.get(view.id))),
      deadLetters,
    };
  }

  tree({ root = '' }: Query): Promise<TreeView | null> {
    return Promise.resolve(this.#trees.treesWith(root).find((tree) => tree.root.id === root) ?? null);
  }

  trace({ id = '' }: Query): Promise<Trace> {
    if (!this.options.tap) return Promise.resolve({ trees: [], note: NO_TUPLES });
    const trees = [...this.#trees.follow(id), ...this.#trees.treesWith(id)];
    if (trees.length > 0) return Promise.resolve({ trees });
    const matches = this.#trees.search(id);
    const none = `No tuple that is kept has the message id ${clip(id)}.`;
    const note =
      matches.length > 0
        ? `${none} That text is in the id or the values of ${count(matches.length)}.`
        : `${none}${this.#phase === 'running' && !this.#traced.includes(id) ? ' If one comes, it is followed.' : ''}`;
    return Promise.resolve({ trees: matches.slice(0, MATCHES_SHOWN).map((tree) => tree.view()), note });
  }

  async dues(query: Query): Promise<DueList> {
    return this.#readers.state.dues(query);
  }

  async lookup(query: Query): Promise<LookupEntry[]> {
    return this.#readers.state.lookup(query);
  }

  async letters({ from }: Query): Promise<LetterPage> {
    return this.#readers.letters.page(Number(from) || 0);
  }

  async letter({ id = '' }: Query): Promise<OpenLetter | null> {
    const { run, letters } = this.#readers;
    const letter = await letters.find(id);
    if (!letter) return null;
    return openLetter(run.plan, id, letter, (tupleId) => {
      const trees = this.#trees.treesWith(tupleId);
      const lost = `Its tree is not kept. Only those of this run's last ${count(TREES_KEPT)} dead letters are.`;
      return { trees, note: trees.length > 0 ? undefined : this.options.tap ? lost : NO_TUPLES };
    });
  }

  get #readers(): Readers {
    if (!this.#started) throw new Error('The run has not started.');
    return this.#started;
  }

  #hear(task: TaskRef, event: TupleEvent): void {
    const thrown = event.thrown !== undefined ? viewOfThrown(event.thrown) : undefined;
    // The engine reports every other error.
    if (event.thrown instanceof FailedError && thrown)
      this.#errors.add(task.component, 'execute', thrown, Date.now());
    this.#trees.add(task, event, thrown);
  }

  #withTasks(view: ComponentView, committed: readonly CommittedView[] = []): ComponentView {
    const tasks = view.tasks.map((task, taskIndex) => ({
      ...task,
      ...committed[taskIndex],
      hotKeys: this.#hotKeys.of({ component: view.id, taskIndex }),
    }));
    return { ...view, tasks };
  }
}
