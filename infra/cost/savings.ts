// The obvious ways to a lower bill, each tried on the same records as the topology itself.
import type { Spout } from '../../shared/model/components.js';
import { TopologyError } from '../../shared/base/errors.js';
import { planTopology } from '../../shared/plan/plan-topology.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { withTaskCounts } from '../../shared/plan/task-counts.js';
import { keepsItsOwnTime } from '../../shared/plan/lookup.js';
import { replaceSpouts } from './own-data.js';
import type { Subject, Trial } from './trial.js';

/** A smaller saving may be the trials' noise, and is seldom worth a change. */
const LEAST_SAVING = 0.2;
const LONGER_WINDOW_SECS = 10;
const SLOWER_SCHEDULE = 'rate(1 minute)';

export interface Saving {
  /** What to do, as a phrase. */
  readonly change: string;
  readonly dollarsPerMonth: number;
  readonly latencyMs: number;
}

type Setup = Pick<Subject, 'topology' | 'conf'>;

interface Change {
  readonly text: string;
  readonly apply: (setup: Setup) => Setup;
}

const idsOf = (components: readonly ComponentPlan[]): string => components.map(({ id }) => id).join(', ');

function fewerTasks({ components }: Plan): Change | undefined {
  const bolts = components.filter(
    ({ kind, tasks, host }) => kind === 'bolt' && tasks > 1 && host === undefined,
  );
  if (bolts.length === 0) return undefined;
  const counts = Object.fromEntries(bolts.map(({ id }) => [id, { tasks: 1 }]));
  return {
    text: `one task for ${idsOf(bolts)}`,
    apply: ({ topology, conf }) => ({ topology, conf: withTaskCounts(conf, counts) }),
  };
}

function inlining(plan: Plan, setup: Setup): Change | undefined {
  const apply = ({ topology, conf }: Setup): Setup => ({
    topology,
    conf: { ...conf, 'stormless.inline': true },
  });
  const guestsIn = ({ components }: Plan): number => components.filter(({ inlinedBy }) => inlinedBy).length;
  const changed = planOf(apply(setup));
  return changed && guestsIn(changed) > guestsIn(plan)
    ? { text: 'stormless.inline: true', apply }
    : undefined;
}

function longerWindow({ components }: Plan): Change | undefined {
  const spouts = components.filter(
    ({ trigger }) => trigger && 'batchWindowSecs' in trigger && trigger.batchWindowSecs < LONGER_WINDOW_SECS,
  );
  if (spouts.length === 0) return undefined;
  const slowed = (_: string, spout: Spout): Spout => {
    const { trigger } = spout as Spout & { readonly trigger: object };
    return Object.assign(spout, { trigger: { ...trigger, batchWindowSecs: LONGER_WINDOW_SECS } });
  };
  const ids = spouts.map(({ id }) => id);
  return {
    text: `batchWindowSecs: ${LONGER_WINDOW_SECS} for ${idsOf(spouts)}`,
    apply: ({ topology, conf }) => ({ topology: replaceSpouts(topology, ids, slowed), conf }),
  };
}

/** A scheduled spout's equivalent of a longer window. */
function slowerSchedule({ components }: Plan): Change | undefined {
  const spouts = components.filter(({ trigger }) => trigger?.type === 'schedule');
  if (spouts.length === 0 || spouts.some(keepsItsOwnTime)) return undefined;
  return {
    text: `schedule('${SLOWER_SCHEDULE}') for ${idsOf(spouts)}`,
    apply: ({ topology, conf }) => ({
      topology,
      conf: { ...conf, 'stormless.spout.schedule': SLOWER_SCHEDULE },
    }),
  };
}

/** Undefined if the topology does not allow the change, as a FIFO queue allows no window. */
function planOf({ topology, conf }: Setup): Plan | undefined {
  try {
    return planTopology(topology, conf);
  } catch (error) {
    if (error instanceof TopologyError) return undefined;
    throw error;
  }
}

/** The changes that save over a fifth and still keep up, cheapest last. `measure` may decline a trial. */
export async function findSavings(
  subject: Subject,
  first: Trial,
  measure: (changed: Subject, change: string) => Promise<Trial | undefined>,
): Promise<Saving[]> {
  const { plan } = subject;
  const tryOut = async ({ text, apply }: Change): Promise<Saving | undefined> => {
    const setup = apply(subject);
    const changed = planOf(setup);
    const trial = changed && (await measure({ ...subject, ...setup, plan: changed }, text));
    if (!trial?.keptUp || (trial.failed > 0 && first.failed === 0)) return undefined;
    return { change: text, dollarsPerMonth: trial.dollarsPerMonth, latencyMs: trial.latencyMs };
  };
  const isUnder = (saving: Saving | undefined, dollars: number): saving is Saving =>
    saving !== undefined && saving.dollarsPerMonth < (1 - LEAST_SAVING) * dollars;

  const found = new Map<Change, Saving>();
  for (const change of [
    fewerTasks(plan),
    inlining(plan, subject),
    longerWindow(plan),
    slowerSchedule(plan),
  ]) {
    const saving = change && (await tryOut(change));
    if (isUnder(saving, first.dollarsPerMonth)) found.set(change!, saving);
  }
  const savings = [...found.values()].sort((left, right) => right.dollarsPerMonth - left.dollarsPerMonth);
  if (savings.length < 2) return savings;
  const all = await tryOut({
    text: 'all of these',
    apply: (setup) => [...found.keys()].reduce((changed, { apply }) => apply(changed), setup),
  });
  return isUnder(all, savings.at(-1)!.dollarsPerMonth) ? [...savings, all] : savings;
}
