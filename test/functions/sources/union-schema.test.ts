import { resource } from 'stormless';
import { FileSpout, SqsSpout } from 'stormless/connectors';
import { completeTopology } from 'stormless/local';
import { StreamBuilder } from 'stormless/streams';
import * as v from 'valibot';
import { afterEach, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { submit } from '../../examples/surroundings.js';
import { project } from '../../infra/bundle/project.js';

const EVENTS = [
  { kind: 'entry', gate: 'north' },
  { kind: 'exit', cents: 5 },
];
const UNIONS = {
  zod: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('entry'), gate: z.string() }),
    z.object({ kind: z.literal('exit'), cents: z.number() }),
  ]),
  valibot: v.variant('kind', [
    v.object({ kind: v.literal('entry'), gate: v.string() }),
    v.object({ kind: v.literal('exit'), cents: v.number() }),
  ]),
};

afterEach(() => vi.restoreAllMocks());

function topologyOf(spout, rows = []) {
  const builder = new StreamBuilder();
  builder.newStream('events', spout).forEach('keep', (row) => rows.push(row));
  return builder.build();
}

test.each(Object.entries(UNIONS))(
  "a %s union gives a queue's spout the fields of all its members",
  async (_name, schema) => {
    const write = vi.spyOn(process.stderr, 'write');
    const rows = [];
    const running = await submit(topologyOf(() => new SqsSpout({ queue: resource('events'), schema }), rows));
    await running.feed('events', EVENTS);
    await running.drain();
    expect(rows).toEqual(EVENTS);
    expect(write).not.toHaveBeenCalled();
  },
);

test.each(Object.entries(UNIONS))(
  "a %s union gives a file's spout the fields of all its members",
  async (_name, schema) => {
    const path = project({ 'a.json': JSON.stringify(EVENTS) })('a.json');
    const rows = [];
    await completeTopology(topologyOf(() => new FileSpout({ path, format: 'json', schema }), rows));
    expect(rows).toEqual(EVENTS);
  },
);

test('a union with a member that is no object still needs "fields"', () => {
  const schema = z.union([z.object({ kind: z.string() }), z.string()]);
  expect(() => topologyOf(() => new SqsSpout({ queue: resource('events'), schema }))).toThrow(
    'Give the spout "fields"',
  );
});
