import { expect, test } from 'vitest';
import { didYouMean } from '../../../shared/base/suggest.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { createTaskContext } from '../../../shared/plan/task-context.js';
import { planOf, Relay } from './components.js';

const plan = planOf(
  (b) => {
    b.setBolt('constructor', Relay, 3).fieldsGrouping('words', ['word']).allGrouping('words', 'errors');
    b.setBolt('sink', Relay).globalGrouping('constructor').shuffleGrouping('words');
  },
  { 'topology.name': 'demo' },
);
const contextOf = (id, taskIndex = 0, services = {}) =>
  createTaskContext(plan, componentOf(plan, id), taskIndex, services);

test('a task knows its place in the topology', () => {
  const context = contextOf('constructor', 1);
  expect([
    context.getStormId(),
    context.getThisComponentId(),
    context.getThisTaskId(),
    context.getThisTaskIndex(),
  ]).toEqual(['demo', 'constructor', 3, 1]);
  expect(context.getComponentIds()).toEqual(['constructor', 'sink', 'words']);
  expect(context.getComponentTasks('constructor')).toEqual([2, 3, 4]);
  expect(context.getComponentTasks('nobody')).toEqual([]);
  expect([1, 4, 5, 6, 7].map(context.getComponentId)).toEqual([
    undefined,
    'constructor',
    'sink',
    'words',
    undefined,
  ]);
});

test('a task knows its sources, targets and fields', () => {
  const context = contextOf('constructor');
  expect(context.getThisSources()).toEqual([
    { componentId: 'words', streamId: 'default', grouping: 'fields' },
    { componentId: 'words', streamId: 'errors', grouping: 'all' },
  ]);
  expect(context.getThisInputFields()).toEqual({ words: { default: ['word'], errors: ['reason'] } });
  expect(context.getThisOutputFields().toList()).toEqual(['word']);
  expect(context.getComponentStreams('words')).toEqual(['default', 'errors']);
  expect(contextOf('words').getThisTargets()).toEqual({
    default: { constructor: 'fields', sink: 'shuffle' },
    errors: { constructor: 'all' },
  });
  expect(contextOf('sink').getThisTargets()).toEqual({});
});

test('an unknown component or stream is named, with the nearest match', () => {
  expect(() => contextOf('snik')).toThrow('Did you mean "sink"?');
  expect(() => contextOf('sink').getComponentOutputFields('words', 'error')).toThrow(
    'Did you mean "errors"?',
  );
  expect(didYouMean('elephant', ['sink', 'words'])).toBe('');
});

test("the signal is the current invocation's, and task data is the task's own", () => {
  let signal = AbortSignal.abort();
  const context = contextOf('sink', 0, { signal: () => signal });
  signal = new AbortController().signal;
  expect(context.signal).toBe(signal);
  context.setTaskData('__proto__', 1);
  expect([context.getTaskData('__proto__'), contextOf('sink').getTaskData('__proto__')]).toEqual([
    1,
    undefined,
  ]);
});

test('a task knows the wiring of other components', () => {
  const context = contextOf('sink');
  expect(context.getSources('constructor')).toEqual(contextOf('constructor').getThisSources());
  expect(context.getTargets('constructor')).toEqual({ default: { sink: 'global' } });
  expect(context.getTaskToComponent()).toEqual({
    2: 'constructor',
    3: 'constructor',
    4: 'constructor',
    5: 'sink',
    6: 'words',
  });
  expect(contextOf('words').getThisOutputFieldsForStreams()).toEqual({
    default: ['word'],
    errors: ['reason'],
  });
  expect(context.maxTopologyMessageTimeout()).toBe(30);
});
