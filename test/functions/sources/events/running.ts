import { BasicBolt, FailedError, TopologyBuilder } from 'stormless';
import { LocalCluster } from 'stormless/local';
import { onTestFinished } from 'vitest';

/** A spout "in" and a bolt "check" that passes each record to `check`, and keeps those that get through. */
export async function running(spout, { check = () => {}, conf = {}, wire, ...options } = {}) {
  const seen = [];
  class Check extends BasicBolt {
    prepare(_conf, context) {
      this.context = context;
    }
    execute({ record }) {
      const keep = () => void seen.push(record);
      return check(record, this.context)?.then(keep) ?? keep();
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('in', spout);
  if (wire) wire(builder);
  else builder.setBolt('check', Check).shuffleGrouping('in');
  const cluster = new LocalCluster({ virtualTime: true, ...options });
  onTestFinished(() => cluster.shutdown());
  return { run: await cluster.submitTopology('test', conf, builder.createTopology()), seen };
}

export function failIf(isBad) {
  return (record) => {
    if (isBad(record)) throw new FailedError('no good');
  };
}

export const numbered = (count, from = 0) => Array.from({ length: count }, (_, at) => ({ n: from + at }));
