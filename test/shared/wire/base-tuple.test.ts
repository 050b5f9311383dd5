import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { TopologyError } from '../../../shared/base/errors.js';
import { Fields } from '../../../shared/model/fields.js';
import { DetachedTuple, isTuple } from '../../../shared/wire/base-tuple.js';
import { freeze, thaw } from '../../../shared/wire/values.js';

function tupleOf(record) {
  const source = { component: 'split', task: 4, stream: 'words', fields: Object.keys(record) };
  return new DetachedTuple(source, 'id-1', Object.values(record).map(freeze));
}

test('a tuple is read by field, by index and whole', () => {
  const tuple = tupleOf({ word: 'a', tags: ['x'] });
  expect([tuple.get('word'), tuple.getValueByField('word'), tuple.getValue(1)]).toEqual(['a', 'a', ['x']]);
  expect([tuple.size(), tuple.fieldIndex('tags')]).toEqual([2, 1]);
  expect([tuple.contains('word'), tuple.contains('toString')]).toEqual([true, false]);
  expect(tuple.getFields().toList()).toEqual(['word', 'tags']);
  expect(tuple.getValues()).toEqual(['a', ['x']]);
  expect(tuple.select(new Fields('tags', 'word'))).toEqual([['x'], 'a']);
  expect(tuple.select('word')).toEqual(['a']);
  expect(tuple.record).toEqual({ word: 'a', tags: ['x'] });
  expect(JSON.stringify(tuple)).toBe('{"word":"a","tags":["x"]}');
  expect(inspect(tuple)).toBe("Tuple { word: 'a', tags: [ 'x' ] }");
  expect([isTuple(tuple), isTuple(tuple.record), isTuple(null)]).toEqual([true, false, false]);
});

test('a tuple knows its source', () => {
  const tuple = tupleOf({});
  expect([tuple.getSourceComponent(), tuple.getSourceTask(), tuple.getSourceStreamId()]).toEqual([
    'split',
    4,
    'words',
  ]);
  expect(tuple.getSourceGlobalStreamId()).toEqual({ componentId: 'split', streamId: 'words' });
  expect(tuple.getMessageId()).toEqual({ anchors: [] });
});

test('an object is thawed once, and changing it does not change what is stored', () => {
  const tuple = tupleOf({ tags: ['x'] });
  expect(tuple.get('tags')).toBe(tuple.record.tags);
  tuple.get('tags').push('y');
  expect(thaw(freeze(tuple)).get('tags')).toEqual(['x']);
});

test('a tuple inside a value keeps its id and source, and is told that it was stored', () => {
  const record = { word: 'a', when: new Date(5) };
  const tuple = tupleOf(record);
  const noteStored = vi.spyOn(tuple, 'noteStored');
  expect(thaw(freeze({ waiting: [tuple] }))).toEqual({ waiting: [tupleOf(record)] });
  expect(noteStored).toHaveBeenCalledOnce();
  expect(tupleOf(record)).not.toEqual(tupleOf({ ...record, word: 'b' }));
});

test('an unknown field or index is refused with the fields that exist', () => {
  const tuple = tupleOf({ word: 'a', count: 1 });
  expect(() => tuple.get('wrod')).toThrow(
    new TopologyError(
      'A tuple has no field "wrod": stream "words" of "split" has only: word, count. Did you mean "word"?',
    ),
  );
  expect(() => tuple.get('temperature')).toThrow(/word, count\.$/);
  for (const index of [-1, 2, 0.5, 'word'])
    expect(() => tuple.getValue(index)).toThrow(/at index.*word, count/);
});

test.each([
  ['String', 'a', 1],
  ['Integer', 1, 1.5],
  ['Long', 2 ** 40, 1n],
  ['Short', 1, '1'],
  ['Byte', 1, true],
  ['Double', 1.5, '1.5'],
  ['Float', 1, {}],
  ['Boolean', false, 0],
  ['Binary', Uint8Array.of(1), [1]],
])('get%s passes its type and null, and refuses another', (type, right, wrong) => {
  const tuple = tupleOf({ right, wrong, absent: null });
  expect([tuple[`get${type}`](0), tuple[`get${type}ByField`]('right')]).toEqual([right, right]);
  expect(tuple[`get${type}`](2)).toBeNull();
  expect(() => tuple[`get${type}ByField`]('wrong')).toThrow(
    'Field "wrong" of stream "words" of "split" holds',
  );
});
