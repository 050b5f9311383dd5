// The engine budgets its time and memory from the plan, so the construct's settings must go into it.
import { Token } from 'aws-cdk-lib';
import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { BINDINGS_KEY } from '../../shared/plan/declared-resources.js';
import { componentOf } from '../../shared/plan/lookup.js';
import { queuesOfTask } from '../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { withTaskCounts } from '../../shared/plan/task-counts.js';
import type { ComponentProps, TopologyProps } from './props.js';
import { hasRoomFor, withHosts } from '../../shared/plan/inlining.js';
import { canStandIn } from './guests.js';
import { setting } from '../../shared/plan/config-schema.js';

const { minMemoryMb, maxMemoryMb, timeoutSecs: maxTimeoutSecs } = AWS_LIMITS.lambda;

export function propsOf({ defaults = {}, components = {} }: TopologyProps, id: string): ComponentProps {
  const own = Object.hasOwn(components, id) ? components[id] : undefined;
  return { ...defaults, ...own, environment: { ...defaults.environment, ...own?.environment } };
}

/** Task counts go in before planning, as every check of the topology depends on them. */
export function deployerConfOf({ conf, components = {} }: TopologyProps): Config {
  if (conf && BINDINGS_KEY in conf)
    throw new TopologyError(
      `The config key "${BINDINGS_KEY}" is for local runs. Give the construct "resources".`,
    );
  for (const [id, { tasks }] of Object.entries(components)) {
    if (Token.isUnresolved(tasks))
      throw new TopologyError(
        `The task count of "${id}" shapes the stack, so it cannot be a token. Give it a value.`,
      );
  }
  return withTaskCounts(conf, components);
}

function requireRange(what: string, value: number, least: number, most: number, unit: string): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  const given = Token.isUnresolved(value) ? 'a token' : value;
  throw new TopologyError(
    `The ${what} is ${given}. It must be a whole number from ${least} to ${most} ${unit}.`,
  );
}

/** A crashed bolt's tuples need two more tries within the message timeout. A spout waits for its trees. */
function timeoutRangeSecs({ kind, settings }: ComponentPlan, plan: Plan): [least: number, most: number] {
  const plannedSecs = settings.timeoutMs / 1000;
  if (kind === 'spout') return [plannedSecs, maxTimeoutSecs];
  return [
    1,
    Math.max(plannedSecs, Math.min(Math.floor(plan.settings.messageTimeoutMs / 3000), maxTimeoutSecs)),
  ];
}

/** Each executor's share of a reservation must let all the queues of a task run at once. A token cannot be shared out. */
function maxExecutorsWithin(component: ComponentPlan, reserved: number | undefined): number | undefined {
  const { maxExecutors } = component.settings;
  if (maxExecutors === undefined || !reserved) return maxExecutors;
  if (Token.isUnresolved(reserved)) return 1;
  return Math.max(1, Math.min(maxExecutors, Math.floor(reserved / queuesOfTask(component, 0).length)));
}

function override(
  component: ComponentPlan,
  plan: Plan,
  { memorySize, timeout, reservedConcurrency }: ComponentProps,
): ComponentPlan {
  const { id, settings } = component;
  const memoryMb = memorySize ?? settings.memoryMb;
  const timeoutMs = timeout?.toMilliseconds() ?? settings.timeoutMs;
  requireRange(`memorySize of "${id}"`, memoryMb, minMemoryMb, maxMemoryMb, 'MB');
  const unit = 'seconds, unless you change "topology.message.timeout.secs"';
  requireRange(`timeout of "${id}"`, timeoutMs / 1000, ...timeoutRangeSecs(component, plan), unit);
  const maxExecutors = maxExecutorsWithin(component, reservedConcurrency);
  return { ...component, settings: { ...settings, memoryMb, timeoutMs, maxExecutors } };
}

export function withOverrides(plan: Plan, props: TopologyProps): Plan {
  for (const id of Object.keys(props.components ?? {})) {
    const { host } = componentOf(plan, id);
    if (host === undefined) continue;
    throw new TopologyError(
      `"${id}" is fused into "${host}" and has no function. Give these settings to "${host}".`,
    );
  }
  const sized = { components: plan.components.map((each) => override(each, plan, propsOf(props, each.id))) };
  const fits = (bolt: ComponentPlan, spout: ComponentPlan): boolean => {
    const own = propsOf(props, bolt.id);
    const hasRoom =
      own.memorySize === undefined ? hasRoomFor(spout, bolt) : own.memorySize <= spout.settings.memoryMb;
    return (
      bolt.inlinedBy?.includes(spout.id) === true && hasRoom && canStandIn(propsOf(props, spout.id), own)
    );
  };
  const components = withHosts(sized, fits);
  const apart = components.filter(
    ({ conf, inlinedBy }, at) =>
      setting(conf, 'stormless.inline') && !inlinedBy && plan.components[at]!.inlinedBy,
  );
  const warnings = apart.map(
    ({ id }) =>
      `"${id}" will not run inline: it, or a bolt above it, has a network, layers, variables, bundling, memory or a ` +
      'reservation that its spout lacks. Give both the same, or set "stormless.inline" to false for it.',
  );
  return { ...plan, components, warnings: [...plan.warnings, ...warnings] };
}
