// What the construct tells a function: a file beside its code for what is known at synth, and a few
// environment variables for what CloudFormation decides. Neither grows with the task count.
import { declaredIn, neededIn } from '../../shared/plan/declared-resources.js';
import type { Plan } from '../../shared/plan/plan.js';

export const DEPLOYMENT_FILE = 'deployment.json';
export const DEPLOYMENT_VERSION = 1;

export interface Deployment {
  readonly version: number;
  readonly plan: Plan;
  /** Absent in the relay. */
  readonly component?: string;
  /** Where the files that the component reads lie, relative to its code, by the path as written. */
  readonly files: Readonly<Record<string, string>>;
}

export const VARIABLES = {
  topology: 'STORMLESS_TOPOLOGY',
  queueUrlPrefix: 'STORMLESS_QUEUE_URL_PREFIX',
  queueArnPrefix: 'STORMLESS_QUEUE_ARN_PREFIX',
  ackerTable: 'STORMLESS_ACKER_TABLE',
  stateTable: 'STORMLESS_STATE_TABLE',
  bucket: 'STORMLESS_BUCKET',
  /** JSON: the name, URL or ARN of each resource that the function needs. */
  resources: 'STORMLESS_RESOURCES',
} as const;

export type Variables = Readonly<Record<string, string | undefined>>;

export function variable(variables: Variables, name: string): string {
  return variables[name] ?? missing(`The environment variable ${name} is not set.`);
}

/** An update gives a function its code and its environment one after the other. In between, its messages must wait. */
function missing(problem: string): never {
  throw new Error(`${problem} If no deployment is under way, deploy again to restore it.`);
}

/** Throws unless the environment has all that this code needs. */
export function locationsFor(
  { plan, component = '' }: Deployment,
  variables: Variables,
): Map<string, string> {
  const locations = new Map(
    Object.entries(JSON.parse(variable(variables, VARIABLES.resources)) as Record<string, string>),
  );
  const names = [
    ...neededIn(plan, component).flatMap((need) => (need.type === 'files' ? [] : need.resource)),
    ...declaredIn(plan, component).map(({ name }) => name),
  ];
  for (const name of names)
    if (!locations.has(name)) missing(`${VARIABLES.resources} lacks the resource "${name}".`);
  return locations;
}
