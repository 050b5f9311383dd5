// How tools find a deployed topology: a stack output with a fixed description, whose value is JSON.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnOutput, Stack } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import type { Plan } from '../../shared/plan/plan.js';
import type { Foundation } from './foundation.js';
import { ABILITIES, MANIFEST_DESCRIPTION, MANIFEST_VERSION, type Manifest } from './manifest-format.js';
import { componentsRunBy } from '../../shared/plan/inlining.js';

/** Configuration may hold secrets. `keepFor` names the component whose own stays, with that of the bolts that it runs. */
export function withoutConf(plan: Plan, keepFor?: string): Plan {
  const kept = keepFor === undefined ? [] : componentsRunBy(plan, keepFor);
  return {
    ...plan,
    components: plan.components.map((each) => (kept.includes(each) ? each : { ...each, conf: {} })),
  };
}

export function addManifest(scope: Construct, { plan, naming, storage }: Foundation, outdir: string): void {
  // A plan is too long for an output, so it goes where the code goes.
  const path = join(outdir, 'plan.json');
  writeFileSync(path, JSON.stringify({ version: MANIFEST_VERSION, plan: withoutConf(plan) }));
  const asset = new Asset(scope, 'Plan', { path });
  const manifest: Manifest = {
    version: MANIFEST_VERSION,
    name: plan.settings.name,
    prefix: naming.prefix,
    ackerTable: storage.acker.tableName,
    stateTable: storage.state.tableName,
    bucket: storage.bucket.bucketName,
    planBucket: asset.s3BucketName,
    planKey: asset.s3ObjectKey,
    abilities: ABILITIES,
  };
  new CfnOutput(scope, 'Manifest', {
    description: MANIFEST_DESCRIPTION,
    value: Stack.of(scope).toJsonString(manifest),
  });
}
