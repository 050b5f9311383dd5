/** Boils a run's journal down to what must not depend on threads or hashing. Both sides go through it. */
import type { Call, Scenario } from './scenario.js';

export interface Event {
  type: string;
  component: string;
  task: number;
  source?: string;
  sourceTask?: number;
  stream?: string;
  fields?: string[];
  values?: unknown[];
  id?: string | null;
  tasks?: number[] | null;
  op?: string;
  message?: string;
  call?: Call;
  answer?: unknown;
}

export interface Outcome {
  events: Event[];
  refusal?: string;
  workerDied?: boolean;
}

const json = (value: unknown) => JSON.stringify(value);
const only = (events: Event[], ...types: string[]) => events.filter((event) => types.includes(event.type));
const distinct = <T>(items: T[]) => [...new Set(items)];
const ascending = (a: number, b: number) => a - b;
const isSystem = (name: unknown) => typeof name === 'string' && name.startsWith('__');
const tuple = (event: Event) => `${event.source}/${event.stream} ${event.values?.map(show).join(' ')}`;
const show = (value: unknown) => (typeof value === 'string' ? value : json(sortedKeys(value)));

function sortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedKeys);
  if (typeof value !== 'object' || value === null) return value;
  const keys = Object.keys(value).filter((key) => !isSystem(key));
  return Object.fromEntries(keys.sort().map((key) => [key, sortedKeys(Reflect.get(value, key))]));
}

function by<T>(events: Event[], key: (event: Event) => unknown, summary: (group: Event[]) => T) {
  const keys = distinct(events.map((event) => String(key(event)))).sort();
  return Object.fromEntries(
    keys.map((k) => [k, summary(events.filter((event) => String(key(event)) === k))]),
  );
}

const byComponent = <T>(events: Event[], type: string, summary: (group: Event[]) => T) =>
  by(only(events, type), (event) => event.component, summary);

const byTask = <T>(events: Event[], type: string, summary: (group: Event[]) => T) =>
  by(only(events, type), (event) => `${event.component}:${event.task}`, summary);

const tasksOf = (events: Event[]) => distinct(events.map((event) => event.task)).sort(ascending);
const ids = (events: Event[]) => events.map((event) => event.id).sort();

/** These methods return a Java Set or Map, which has no order. Storm's system streams are left out. */
const UNORDERED = ['getThisStreams', 'getComponentStreams', 'getComponentIds', 'getThisSources'];

function reply({ call, answer }: Event): string {
  const [method, ...args] = call!;
  const shown =
    UNORDERED.includes(method) && Array.isArray(answer)
      ? `{${answer
          .filter((item) => !isSystem(item))
          .map(show)
          .sort()
          .join(', ')}}`
      : show(answer ?? null);
  return `${method}(${args.map(show).join(', ')}) -> ${shown}`;
}

function isRising(events: Event[]): boolean {
  const numbers = events.map((event) => Number(event.values?.[0]));
  return json(numbers) === json(numbers.toSorted(ascending));
}

function mostPending(events: Event[]): number {
  let pending = 0;
  let most = 0;
  for (const event of events) {
    if (event.type === 'emitted' && event.id) most = Math.max(most, ++pending);
    if (event.type === 'acked' || event.type === 'failed') pending--;
  }
  return most;
}

const VIEWS = {
  received: (events: Event[]) => byComponent(events, 'received', (group) => group.map(tuple).sort()),
  receivedCount: (events: Event[]) => byComponent(events, 'received', (group) => group.length),
  acked: (events: Event[]) => ids(only(events, 'acked')),
  failed: (events: Event[]) => ids(only(events, 'failed')),
  /** Which task got what, in order of arrival. */
  placement: (events: Event[]) => byTask(events, 'received', (group) => group.map(tuple)),
  /** Whether the first values, which are numbers, arrived rising. */
  inOrder: (events: Event[]) => {
    const received = only(events, 'received');
    const streams = Object.values(by(received, (event) => event.stream, isRising));
    return { withinStreams: streams.every(Boolean), acrossStreams: isRising(received) };
  },
  reopened: (events: Event[]) =>
    byComponent(events, 'started', (group) => group.length > tasksOf(group).length),
  /** Which task heard of which tree. */
  settledAt: (events: Event[]) =>
    only(events, 'acked', 'failed')
      .map((event) => `${event.type} ${event.id} at ${event.task}`)
      .sort(),
  taskIds: (events: Event[]) => byComponent(events, 'started', tasksOf),
  tasksUsed: (events: Event[]) => byComponent(events, 'received', (group) => tasksOf(group).length),
  tuplesPerTask: (events: Event[]) =>
    byComponent(events, 'received', (group) =>
      Object.values(
        by(
          group,
          (event) => event.task,
          (own) => own.length,
        ),
      ).sort(ascending),
    ),
  /** The key is a tuple's first value. */
  tasksPerKey: (events: Event[]) =>
    distinct(
      Object.values(
        by(
          only(events, 'received'),
          (event) => json(event.values?.[0]),
          (own) => tasksOf(own).length,
        ),
      ),
    ).sort(ascending),
  returned: (events: Event[]) =>
    only(events, 'emitted')
      .map((event) => `${event.component} ${json(event.values)} -> ${json(event.tasks?.toSorted(ascending))}`)
      .sort(),
  emitNamesReceivers: (events: Event[]) => {
    const named = only(events, 'emitted').flatMap((event) =>
      (event.tasks ?? []).map((task) => json([event.task, task, event.values])),
    );
    const reached = only(events, 'received').map((event) =>
      json([event.sourceTask, event.task, event.values]),
    );
    return json(named.sort()) === json(reached.sort());
  },
  /** Only for scenarios whose steps wait for each other. */
  timeline: (events: Event[]) =>
    only(events, 'mark', 'acked', 'failed').map((event) => `${event.type} ${event.id ?? event.values?.[0]}`),
  spoutTimeline: (events: Event[]) =>
    only(events, 'emitted', 'acked', 'failed')
      .filter((event) => event.id)
      .map((event) => `${event.type} ${event.id}`),
  mostPending: (events: Event[]) =>
    Object.values(by(events, (event) => event.task, mostPending)).filter(Boolean),
  answers: (events: Event[]) => byTask(events, 'answer', (group) => distinct(group.map(reply)).sort()),
  ticks: (events: Event[]) =>
    byTask(events, 'tick', (group) => ({
      tuple: distinct(
        group.map((event) => `${tuple(event)} as ${event.fields} from task ${event.sourceTask}`),
      ),
      repeats: group.length > 1,
    })),
  windows: (events: Event[]) =>
    only(events, 'window').map(({ type: _type, component: _component, task: _task, ...window }) => window),
};

export type View = keyof typeof VIEWS;
export type Answer = { [V in View]?: ReturnType<(typeof VIEWS)[V]> } & {
  refused?: boolean;
  workerDied?: boolean;
  /** Collector calls that threw. */
  threw?: string[];
};

export const TUPLES_AND_TREES: View[] = ['received', 'acked', 'failed'];

export function answerOf(scenario: Scenario, { events, refusal, workerDied = false }: Outcome): Answer {
  if (refusal !== undefined) return { refused: true };
  const views = (scenario.views ?? TUPLES_AND_TREES).map((view) => [view, VIEWS[view](events)]);
  const threw = only(events, 'threw').map((event) => `${event.component} ${event.op} ${json(event.values)}`);
  return { refused: false, workerDied, threw: threw.sort(), ...Object.fromEntries(views) };
}

/** The text of every error in a run. */
export function errorsOf({ events, refusal }: Outcome): string[] {
  return distinct([refusal, ...events.map((event) => event.message)].filter((text) => text !== undefined));
}
