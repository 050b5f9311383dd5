// Bundling takes many times as long as the rest of a synth. A test that reads only templates plans its
// module in this process, and gives each function an empty folder.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Topology } from 'stormless/cdk';
import { vi } from 'vitest';
import * as building from '../../../infra/bundle/build-sync.js';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { sinkKeysOf } from '../../../infra/bundle/sink-keys.js';
import { deployerConfOf } from '../../../infra/cdk/overrides.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { newStack, synthesize } from './synth.js';

/** `props.entry` may also be the topology itself. */
export async function addWithoutCode(stack, id, props) {
  const { topology } =
    typeof props.entry === 'string'
      ? await loadTopology(props.entry, deployerConfOf(props))
      : { topology: props.entry };
  const build = vi.spyOn(building, 'buildTopologySync').mockImplementation(({ outdir, conf }) => {
    const plan = planTopology(topology, conf);
    const empty = (name) => {
      mkdirSync(join(outdir, name), { recursive: true });
      return { folder: join(outdir, name), files: {} };
    };
    const components = plan.components.map((_, at) => empty(String(at)));
    return {
      plan,
      sinkKeys: sinkKeysOf(topology, plan),
      components,
      relay: empty('relay'),
      guard: empty('guard'),
    };
  });
  try {
    return new Topology(stack, id, props);
  } finally {
    build.mockRestore();
  }
}

export async function deployWithoutCode(props, stack = newStack()) {
  const topology = await addWithoutCode(stack, 'Words', props);
  return { topology, ...synthesize(stack) };
}
