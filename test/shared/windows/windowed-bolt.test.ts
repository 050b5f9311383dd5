import { TopologyBuilder, WindowedBolt } from 'stormless';
import { expect, test } from 'vitest';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { Source } from '../../functions/windows/harness.js';

test('the late stream is declared once, whether or not the bolt names it', () => {
  const streamsWith = (declare) => {
    class Bolt extends WindowedBolt {
      declareOutputFields(declarer) {
        declare(declarer);
      }
      execute() {}
    }
    const builder = new TopologyBuilder();
    const source = builder.setSpout('source', new Source(['at']).spout);
    const bolt = () =>
      new Bolt().withWindow({ count: 1 }).withTimestampField('at').withLateTupleStream('late');
    builder.setBolt('bolt', bolt).shuffleGrouping(source);
    return planTopology(builder.createTopology()).components[0].streams.map(({ id, fields }) => [id, fields]);
  };
  const late = [['late', ['late_tuple']]];
  expect(streamsWith(() => {})).toEqual(late);
  expect(streamsWith((declarer) => declarer.declareStream('late', ['late_tuple']))).toEqual(late);
  expect(() => streamsWith((declarer) => declarer.declareStream('late', ['other']))).toThrow('twice');
});
