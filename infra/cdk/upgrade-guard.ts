// Synth does not know what is deployed, so a change that would strand state is refused during the
// deployment, by a resource that the rest of the topology waits for.
import { CustomResource, Duration, Stack, type CfnResource } from 'aws-cdk-lib';
import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { layoutOf } from '../../functions/aws/upgrade-check.js';
import type { GuardProperties } from '../../functions/aws/upgrade-guard.js';
import { TopologyError } from '../../shared/base/errors.js';
import type { Plan } from '../../shared/plan/plan.js';
import type { BuiltFunction } from '../bundle/build-topology.js';
import { bareFunction } from './bare-function.js';
import type { Foundation } from './foundation.js';
import { allow, READ_ITEMS } from './grants.js';

const MEMORY_MB = 256;
const TIMEOUT = Duration.minutes(1);
/** Lambda tries a failed invocation twice more, after one minute and two. The default is an hour. */
const PATIENCE = Duration.minutes(10);

/** An id that stayed in the list would let a later mistake through. */
function checkAbandoned({ components }: Plan, abandoned: readonly string[] = []): void {
  const kept = components.find(({ id, stateful }) => stateful && abandoned.includes(id));
  if (!kept) return;
  throw new TopologyError(
    `abandonState names "${kept.id}", which is stateful in this topology and would go on using that state. ` +
      'Take it off the list, or to start empty, give the component a new id.',
  );
}

function grantReading(role: IRole, state: Table): void {
  allow(role, READ_ITEMS, [state.tableArn]);
  allow(role, ['cloudformation:DescribeStacks'], [Stack.of(role).stackId]);
}

/** Call it last. Everything in `topology` but its storage then waits for the guard. */
export function addUpgradeGuard(topology: Construct, foundation: Foundation, built: BuiltFunction): void {
  const { plan, props, storage } = foundation;
  checkAbandoned(plan, props.abandonState);
  const guarded = topology.node.children.filter((child) => child !== storage);
  const scope = new Construct(topology, 'UpgradeGuard');
  const lambda = bareFunction(scope, foundation, 'guard', {
    description: 'Stormless: the upgrade guard',
    code: Code.fromAsset(built.folder),
    memorySize: MEMORY_MB,
    timeout: TIMEOUT,
  });
  grantReading(lambda.role as IRole, storage.state);
  const guard = new CustomResource(scope, 'Check', {
    resourceType: 'Custom::StormlessUpgradeGuard',
    serviceToken: lambda.functionArn,
    serviceTimeout: PATIENCE,
    properties: {
      StateTable: storage.state.tableName,
      Layout: JSON.stringify(layoutOf(plan, props.abandonState)),
    } satisfies GuardProperties,
  });
  for (const child of guarded) child.node.addDependency(guard.node.defaultChild as CfnResource);
}
