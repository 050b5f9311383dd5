// A spout's function runs its inline bolts, so it must be as they expect: in their network, with their variables and
// their grants. A bolt that the construct's settings set apart keeps to its own function.
import { Stack } from 'aws-cdk-lib';
import {
  PrincipalBase,
  PrincipalPolicyFragment,
  type AddToPrincipalPolicyResult,
  type IPrincipal,
  type IRole,
  type PolicyStatement,
} from 'aws-cdk-lib/aws-iam';
import type { CfnFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { DependencyGroup } from 'constructs';
import { isDeepStrictEqual } from 'node:util';
import { VARIABLES } from '../../functions/aws/deployment.js';
import type { ComponentProps } from './props.js';

/** Whether a function with the host's settings can stand in for one with the bolt's. */
export function canStandIn(host: ComponentProps, bolt: ComponentProps): boolean {
  const isSame = (name: 'vpcSubnets' | 'securityGroups' | 'layers' | 'bundling'): boolean =>
    isDeepStrictEqual(host[name], bolt[name]);
  return (
    host.vpc === bolt.vpc &&
    // Without groups, each function gets one of its own, and a database may admit only the bolt's.
    (bolt.vpc === undefined || bolt.securityGroups !== undefined) &&
    (['vpcSubnets', 'securityGroups', 'layers', 'bundling'] as const).every(isSame) &&
    Object.entries(bolt.environment ?? {}).every(([name, value]) => host.environment?.[name] === value) &&
    // A reservation may be there to spare what the bolt calls.
    bolt.reservedConcurrency === undefined
  );
}

/** The roles of all the functions that may run one bolt. A grant to this reaches each. */
export class SharedPrincipal extends PrincipalBase {
  override readonly principalAccount: string | undefined;
  readonly #roles: readonly IRole[];

  constructor(roles: readonly IRole[]) {
    super();
    this.#roles = roles;
    this.principalAccount = roles[0]!.principalAccount;
  }

  get policyFragment(): IPrincipal['policyFragment'] {
    return new PrincipalPolicyFragment({ AWS: this.#roles.map(({ roleArn }) => roleArn) });
  }

  override addToPrincipalPolicy(statement: PolicyStatement): AddToPrincipalPolicyResult {
    const results = this.#roles.map((role) => role.addToPrincipalPolicy(statement));
    const policyDependable = new DependencyGroup(...results.flatMap((each) => each.policyDependable ?? []));
    return { statementAdded: true, policyDependable };
  }

  dedupeString(): string {
    return this.#roles.map(({ roleArn }) => roleArn).join();
  }
}

/** The variables that the app has added to a bolt's function, and that its host lacks. Call it at synth. */
export function variablesMissingFrom(host: LambdaFunction, guest: LambdaFunction): string[] {
  const variablesOf = (lambda: LambdaFunction): Record<string, unknown> => {
    const { environment } = lambda.node.defaultChild as CfnFunction;
    return (Stack.of(lambda).resolve(environment) as { variables: Record<string, unknown> }).variables;
  };
  const ofHost = variablesOf(host);
  return Object.entries(variablesOf(guest))
    .filter(([name, value]) => name !== VARIABLES.resources && !isDeepStrictEqual(ofHost[name], value))
    .map(([name]) => name);
}
