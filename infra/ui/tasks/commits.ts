import { readHead } from '../../../functions/log/log-item.js';
import type { TaskNotes } from '../../../functions/log/notes.js';
import { mapLimited } from '../../../functions/runtime/collections.js';
import { logPartition } from '../../../shared/plan/names.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { taskIndexesOf } from '../../../shared/plan/task-indexes.js';
import { eventTimesOf, notesIn } from '../../common/watermarks.js';
import { readStateBytes } from '../../operate/lag.js';
import type { Target } from '../../operate/target.js';
import type { CommittedView, ComponentView } from '../snapshot.js';
import { isRetrying, statusOf } from './status.js';

const READS_AT_ONCE = 8;

interface Commit {
  readonly sequence: number;
  readonly notes: TaskNotes;
  readonly stateBytes: number;
}

/** The parts of a component's view that its plan gives. */
export function plannedView({
  id,
  kind,
  stateful,
  timed,
  settings,
}: ComponentPlan): Omit<ComponentView, 'tasks'> {
  return { id, kind, stateful, timed, maxStateBytes: stateful ? settings.maxStateBytes : undefined };
}

/** Reads each stateful task's last commit, and none of the state before it. */
export class LastCommits {
  readonly #target: Target;
  /** By partition. An entry may be long, so it is decoded once. */
  readonly #known = new Map<string, Commit>();

  constructor(target: Target) {
    this.#target = target;
  }

  /** By component and task. */
  async read(): Promise<Map<string, CommittedView[]>> {
    const { plan } = this.#target;
    const commits = new Map<ComponentPlan, Commit[]>();
    for (const component of plan.components.filter(({ stateful }) => stateful))
      commits.set(
        component,
        await mapLimited(taskIndexesOf(component), READS_AT_ONCE, (task) =>
          this.#read(logPartition(component.id, task)),
        ),
      );
    const nowMs = this.#target.now();
    const retrying = new Set(
      [...commits].flatMap(([{ id }, tasks]) =>
        tasks.some(({ notes }) => isRetrying(notes, plan, nowMs)) ? id : [],
      ),
    );
    const viewOf = (component: ComponentPlan, { notes, stateBytes }: Commit): CommittedView => ({
      stateBytes,
      status: statusOf(notes, { plan, bolt: component, nowMs, retrying }),
      ...(component.eventTime && eventTimesOf(notes.windows ?? notes.eventTime ?? {})),
    });
    return new Map(
      [...commits].map(([component, tasks]) => [
        component.id,
        tasks.map((commit) => viewOf(component, commit)),
      ]),
    );
  }

  async #read(partition: string): Promise<Commit> {
    const head = await readHead(this.#target.state, partition);
    if (!head) return { sequence: 0, notes: {}, stateBytes: 0 };
    const known = this.#known.get(partition);
    if (known?.sequence === head.sequence) return known;
    const commit = {
      sequence: head.sequence,
      notes: await notesIn(this.#target.blobs, head.item),
      stateBytes: head.item.stateBytes ?? (await readStateBytes(this.#target, partition)),
    };
    this.#known.set(partition, commit);
    return commit;
  }
}
