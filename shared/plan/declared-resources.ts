// The resources that a component's own code uses. A local run's bindings travel as one configuration key, so whatever
// plans a topology sees them.

import { TopologyError } from '../base/errors.js';
import { show } from '../base/show.js';
import { didYouMean } from '../base/suggest.js';
import type { Component } from '../model/components.js';
import type { Config } from '../model/context.js';
import { checkIsRecord } from '../model/option-names.js';
import { nameOfResource, type Access, type Resource } from '../model/resource.js';
import { setting } from './config-schema.js';
import type { Findings } from './findings.js';
import type { ComponentPlan, DeclaredResource, Plan } from './plan.js';
import { isPromise } from './promises.js';
import { componentsRunBy } from './inlining.js';
import type { Need } from './traits.js';

export const BINDINGS_KEY = 'stormless.resources';
const ACCESSES: readonly Access[] = ['read', 'write', 'readWrite'];

/** Adds a local run's bindings to the deployer's configuration. */
export function withBindings(conf: Config = {}, resources: Readonly<Record<string, string>> = {}): Config {
  checkIsRecord('resources', resources);
  return Object.keys(resources).length > 0 ? { ...conf, [BINDINGS_KEY]: resources } : conf;
}

export function bindingsIn(conf: Config): Map<string, string> {
  return new Map(Object.entries(setting(conf, BINDINGS_KEY) ?? {}));
}

/** Throws if a declaration is wrong. */
export function declaredBy(instance: Component, conf: Config): DeclaredResource[] {
  const declared: DeclaredResource[] = [];
  const bindings = bindingsIn(conf);
  const declare = (type: DeclaredResource['type'], named: string | Resource, access?: Access): void => {
    const name = nameOfResource(named);
    if (typeof name !== 'string' || name === '')
      throw new TopologyError(
        `A ${type} is named ${show(name)}. Give it a name, as in ${type}('customers', ...).`,
      );
    if (type !== 'function' && !ACCESSES.includes(access!))
      throw new TopologyError(
        `The access to the ${type} "${name}" is ${show(access)}. Give one of: ${ACCESSES.join(', ')}.`,
      );
    declared.push({ type, name, access, location: bindings.get(name) });
  };
  const result: unknown = instance.declareResources?.({
    table: (name, access) => declare('table', name, access),
    queue: (name, access) => declare('queue', name, access),
    bucket: (name, access) => declare('bucket', name, access),
    secret: (name, access = 'read') => declare('secret', name, access),
    function: (name) => declare('function', name),
  });
  if (!isPromise(result)) return declared;
  throw new TopologyError('Resources must be declared at once: remove "async".');
}

/** What has been declared by all that a component's function runs. */
export function declaredIn(plan: Plan, componentId: string): DeclaredResource[] {
  return componentsRunBy(plan, componentId).flatMap(({ resources = [] }) => resources);
}

/** The same for the needs of their connectors. A fused bolt's are among its host's already. */
export function neededIn(plan: Plan, componentId: string): Need[] {
  return componentsRunBy(plan, componentId).flatMap(({ host, needs }) => (host === undefined ? needs : []));
}

/** A binding that no component has declared is most likely misspelt. */
export function warnOfSpareBindings(
  components: readonly ComponentPlan[],
  conf: Config,
  findings: Findings,
): void {
  const names = components.flatMap(({ resources = [], needs }) => [
    ...resources.map(({ name }) => name),
    ...needs.flatMap((need) => (need.type === 'secret' ? need.resource : [])),
  ]);
  for (const name of [...bindingsIn(conf).keys()].filter((each) => !names.includes(each))) {
    findings.warn(
      `The resource ${show(name)} is bound, but no component names it in declareResources. ` +
        `Those of connectors are always mocked, but for a database's secret.${didYouMean(name, names)}`,
    );
  }
}

/** For a local run. Names all that are missing at once. */
export function requireBindings({ components }: Plan): void {
  const unbound = components.flatMap(({ id, resources = [] }) =>
    resources.filter(({ location }) => location === undefined).map((each) => ({ id, ...each })),
  );
  if (unbound.length > 0) throw notBound(unbound);
}

function notBound(unbound: readonly (DeclaredResource & { readonly id: string })[]): TopologyError {
  const list = unbound.map(({ id, type, name }) => `the ${type} "${name}" of "${id}"`).join(', ');
  const { name } = unbound[0]!;
  return new TopologyError(
    `Nothing is bound to ${list}. In a test, give the option resources: { ${JSON.stringify(name)}: '...' }, ` +
      `and on the command line, --resource ${name}=...`,
  );
}

/** A local run's binding is in the plan. On AWS, `locate` finds it in the function's environment. */
export function locationOf(
  { id, resources = [] }: ComponentPlan,
  named: string | Resource,
  locate: (name: string) => string | undefined,
): string {
  const name = nameOfResource(named);
  const declared = resources.find((each) => each.name === name);
  if (!declared) {
    const suggestion = didYouMean(
      name,
      resources.map((each) => each.name),
    );
    throw new TopologyError(
      `"${id}" has not declared the resource ${show(name)}. Name it in declareResources(declarer), ` +
        `as in declarer.table(${show(name)}, 'read').${suggestion}`,
    );
  }
  const location = declared.location ?? locate(name);
  if (location !== undefined) return location;
  throw notBound([{ id, ...declared }]);
}
