import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'stormless-test-')));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A fresh folder outside any project, with these files. Returns a function that gives paths in it. */
export function project(files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(root, 'project '));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return (name = '') => join(folder, name);
}

/** A topology module with a spout "source", to which `body` adds. `conf` is an expression. */
export function topologySource({ head = '', body = '', conf = '{}' } = {}) {
  return `${head}
import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
class Source extends Spout {
  declareOutputFields(declarer) { declarer.declare(['n']); }
  open() {}
  nextTuple() {}
}
class Pass extends BasicBolt {
  declareOutputFields(declarer) { declarer.declare(['n']); }
  execute(input, collector) { collector.emit([input.get('n')]); }
}
const withTraits = (Base, traits) => class extends Base { [Symbol.for('stormless.traits')](conf) { return traits(conf); } };
const builder = new TopologyBuilder();
builder.setSpout('source', Source);
${body}
export default builder.createTopology(${conf});
`;
}
