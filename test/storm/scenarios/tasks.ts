import type { Call, Scenario } from '../scenario.js';
import { ACK, bolt, EMIT, from, HOLD, sink, spout, stream, tracked } from './parts.js';

const ONE = spout(tracked('a'));
const TICK_SECS = 'topology.tick.tuple.freq.secs';
const MAX_TASKS = 'topology.max.task.parallelism';
const everyTask = (id: string, more: object) => bolt(id, from('spout', 'all'), [ACK], more);

const askingTuple = (name: string, calls: Call[]): Scenario => ({
  name,
  components: [
    spout([{ stream: 'rows', values: ['text', 7, 1.5, true, null, [1, 'b']], id: 'a' }], {
      streams: [stream('rows', 'name', 'count', 'ratio', 'flag', 'nothing', 'list')],
    }),
    bolt('sink', from('spout', 'shuffle', { stream: 'rows' }), [{ op: 'ask', calls }, ACK]),
  ],
  views: ['answers'],
});

const askingContext = (name: string, askContext: Call[]): Scenario => ({
  name,
  components: [
    spout(tracked('a'), { streams: [stream(), stream('pairs', 'left', 'right')] }),
    bolt('middle', 'spout', [EMIT, ACK], {
      hint: 2,
      askContext,
      inputs: [from('spout', 'all'), from('spout', 'fields', { stream: 'pairs', fields: ['left'] })],
      streams: [stream(), stream('errors', 'reason'), stream('unused')],
    }),
    sink('middle', { inputs: [from('middle', 'global'), from('middle', 'none', { stream: 'errors' })] }),
    bolt('tap', from('middle', 'localOrShuffle'), [ACK]),
  ],
  views: ['answers'],
});

export const tasks: Scenario[] = [
  {
    name: 'tasks are setNumTasks, else the hint, else one',
    components: [
      ONE,
      everyTask('hinted', { hint: 3 }),
      everyTask('more', { hint: 2, tasks: 4 }),
      everyTask('fewer', { hint: 3, tasks: 2 }),
      everyTask('plain', {}),
    ],
    views: ['taskIds'],
  },
  {
    name: "max task parallelism caps tasks, and a component's own cap wins",
    conf: { [MAX_TASKS]: 2 },
    components: [
      ONE,
      everyTask('capped', { hint: 4 }),
      everyTask('own', { tasks: 5, conf: { [MAX_TASKS]: 3 } }),
    ],
    views: ['taskIds'],
  },
  {
    name: 'task ids follow component ids as strings, with the acker among them',
    components: [ONE, ...['b10', 'b9', 'Upper', '1st'].map((id) => everyTask(id, { hint: 2 }))],
    views: ['taskIds'],
  },
  ...[0, 3].map((ackers): Scenario => ({
    name: `task ids make room for ${ackers} ackers`,
    conf: { 'topology.acker.executors': ackers },
    components: [ONE, everyTask('sink', { hint: 2 })],
    views: ['taskIds'],
  })),
  {
    name: 'a bolt may have no input, and may be wired to a later component',
    components: [sink('spout'), ONE, bolt('alone', 'spout', [], { inputs: [] })],
  },
  askingTuple('a tuple gives its fields and values', [
    ['size'],
    ['getFields'],
    ['getValues'],
    ['contains', 'count'],
    ['contains', 'nope'],
    ['fieldIndex', 'ratio'],
    ['select', ['flag', 'name']],
    ['getValue', 5],
    ['getValueByField', 'nothing'],
  ]),
  askingTuple('a tuple has typed getters', [
    ['getString', 0],
    ['getLong', 1],
    ['getDouble', 2],
    ['getBoolean', 3],
    ['getStringByField', 'name'],
    ['getLongByField', 'count'],
    ['getDoubleByField', 'ratio'],
    ['getBooleanByField', 'flag'],
  ]),
  askingTuple('a typed getter passes null through', [
    ['getString', 4],
    ['getLongByField', 'nothing'],
    ['getBoolean', 4],
  ]),
  askingTuple('a tuple throws on an unknown field, index or type', [
    ['fieldIndex', 'nope'],
    ['getValueByField', 'nope'],
    ['select', ['nope']],
    ['getValue', 6],
    ['getValue', -1],
    ['getString', 1],
    ['getLong', 0],
    ['getLong', 2],
    ['getBooleanByField', 'name'],
    ['getBinary', 0],
  ]),
  askingTuple('a tuple knows its source', [
    ['getSourceComponent'],
    ['getSourceTask'],
    ['getSourceStreamId'],
    ['getSourceGlobalStreamId'],
  ]),
  askingContext('a context knows its task', [
    ['getThisTaskId'],
    ['getThisTaskIndex'],
    ['getThisComponentId'],
    ['getThisStreams'],
    ['getThisOutputFields', 'errors'],
    ['getTaskData', 'unset'],
  ]),
  askingContext('a context knows its sources and targets', [
    ['getThisInputFields'],
    ['getThisSources'],
    ['getThisTargets'],
  ]),
  askingContext('a context knows the other components', [
    ['getComponentIds'],
    ['getComponentTasks', 'middle'],
    ['getComponentTasks', 'tap'],
    ['getComponentId', 4],
    ['getComponentStreams', 'spout'],
    ['getComponentOutputFields', 'spout', 'pairs'],
  ]),
  askingContext('a context is asked about what does not exist', [
    ['getComponentTasks', 'nope'],
    ['getComponentId', 99],
    ['getComponentStreams', 'nope'],
    ['getComponentOutputFields', 'spout', 'nope'],
    ['getThisOutputFields', 'nope'],
  ]),
  {
    name: "a component's ticks reach each of its tasks and no other",
    components: [ONE, sink('spout', { hint: 2, conf: { [TICK_SECS]: 1 } }), bolt('quiet', 'spout', [ACK])],
    lingerMs: 5000,
    views: ['ticks', 'acked'],
  },
  {
    name: "a topology's ticks reach every bolt, and failing one fails nothing",
    conf: { [TICK_SECS]: 1 },
    components: [ONE, bolt('middle', 'spout', [EMIT, ACK], { onTick: [{ op: 'fail' }] }), sink('middle')],
    lingerMs: 5000,
    views: ['ticks', 'acked', 'failed'],
  },
  {
    name: 'a bolt holds tuples and acks them on a tick',
    components: [
      spout(tracked('a', 'b')),
      bolt('sink', 'spout', [HOLD], { conf: { [TICK_SECS]: 1 }, onTick: [{ op: 'ackHeld' }] }),
    ],
  },
];
