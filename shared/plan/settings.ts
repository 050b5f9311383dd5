// Turns checked configuration into the numbers that the back ends use.
import { show } from '../base/show.js';
import type { Config } from '../model/context.js';
import { AWS_LIMITS } from './aws-limits.js';
import { isSet, MAX_MESSAGE_TIMEOUT_SECS, setting, type Key } from './config-schema.js';
import type { Findings } from './findings.js';
import type { Inspected } from './inspect-component.js';
import type { ComponentPlan, TopologySettings } from './plan.js';
import { parseSchedule } from './schedule.js';
import type { Trigger } from './traits.js';
import { wholeNumber } from './value-types.js';

export const DEFAULT_MEMORY_MB = { spout: 512, bolt: 1024 };
const MAX_RUN_SECS = 870;
/** What a spout has, after its run, to commit and close. */
const RUN_MARGIN_SECS = 10;
/** The bounds are those of an event source mapping's maximum concurrency. */
const EVENT_CONCURRENCY = { min: 2, default: 5, max: 1000 };

export function topologySettingsOf(conf: Config, findings: Findings): TopologySettings {
  const classpathBeginning = [setting(conf, 'topology.classpath.beginning') ?? []].flat();
  if (classpathBeginning.length > 0 && !setting(conf, 'storm.topology.classpath.beginning.enabled')) {
    findings.refuseAtDeployment(
      '"topology.classpath.beginning" can replace any package, so the deployer must allow it: set "storm.topology.classpath.beginning.enabled" to true with -c, or in the construct\'s conf.',
    );
  }
  return {
    name: setting(conf, 'topology.name'),
    messageTimeoutMs: setting(conf, 'topology.message.timeout.secs') * 1000,
    acking: setting(conf, 'topology.acker.executors') > 0,
    retryAgeMs: setting(conf, 'stormless.retry.max.age.secs') * 1000,
    maxHops: setting(conf, 'stormless.max.hops'),
    maxMessageBytes: setting(conf, 'stormless.message.max.bytes'),
    workers: setting(conf, 'topology.workers'),
    classpath: [setting(conf, 'topology.classpath') ?? []].flat(),
    classpathBeginning,
  };
}

/** Refuses a clash with a topology-wide key. While that key is at its default, the deployer may yet set it. */
export function refuseClash(conf: Config, key: Key, problem: string, findings: Findings): void {
  if (isSet(conf, key)) findings.refuse(problem);
  else findings.refuseAtDeployment(problem);
}

export type Sizing = Pick<ComponentPlan, 'tasks' | 'settings' | 'trigger'>;

export function sizingOf(component: Inspected, findings: Findings): Sizing {
  const { spec, conf } = component;
  const hint = hintOf(component, findings);
  const capped = (count: number): number =>
    Math.min(count, setting(conf, 'topology.max.task.parallelism') ?? count);
  const parallelism = setting(conf, 'topology.tasks') ?? hint;
  const common = {
    memoryMb: setting(conf, 'stormless.memory.mb') ?? DEFAULT_MEMORY_MB[spec.kind],
    maxPending: setting(conf, 'topology.max.spout.pending'),
    maxStateBytes: setting(conf, 'stormless.state.max.bytes'),
    debug: setting(conf, 'topology.debug'),
  };

  if (spec.kind === 'bolt') {
    const tickSecs = component.windowed ? undefined : setting(conf, 'topology.tick.tuple.freq.secs');
    const maxPerSecond = setting(conf, 'stormless.max.per.second');
    const settings = {
      ...common,
      timeoutMs: boltTimeoutSecs(component, findings) * 1000,
      concurrency: boltConcurrency(component, findings),
      ...(component.stateful && { maxExecutors: setting(conf, 'stormless.max.executors') }),
      ...(tickSecs && { tickMs: tickSecs * 1000 }),
      ...(maxPerSecond && { maxPerSecond }),
    };
    return { tasks: capped(parallelism ?? 1), settings };
  }

  const trigger = triggerOf(component, findings);
  const settings = { ...common, timeoutMs: spoutTimeoutSecs(conf, trigger) * 1000, concurrency: 1 };
  if (trigger.type === 'schedule') return { tasks: capped(parallelism ?? 1), settings, trigger };

  // Lambda deals an event source's records over invocations, so there is one task, run several times at once.
  const wanted = capped(parallelism ?? EVENT_CONCURRENCY.default);
  if (wanted > EVENT_CONCURRENCY.max) {
    findings.refuse(
      `${component.title} asks for ${wanted} invocations at once, but an event source allows ${EVENT_CONCURRENCY.max}. Lower its parallelism hint.`,
    );
  }
  return {
    tasks: 1,
    settings: { ...settings, concurrency: Math.max(wanted, EVENT_CONCURRENCY.min) },
    trigger,
  };
}

function hintOf({ spec, title }: Inspected, findings: Findings): number | undefined {
  if (spec.parallelismHint === undefined || spec.parallelismHint === null) return undefined;
  const type = wholeNumber(1);
  const hint = type.parse(spec.parallelismHint);
  if (!hint)
    findings.refuse(
      `${title} has the parallelism hint ${show(spec.parallelismHint)}, but it must be ${type.expected}.`,
    );
  return hint;
}

function boltTimeoutSecs({ conf, title }: Inspected, findings: Findings): number {
  const messageTimeoutSecs = setting(conf, 'topology.message.timeout.secs');
  const longestSecs = Math.max(1, Math.floor(messageTimeoutSecs / 3));
  const timeoutSecs = setting(conf, 'stormless.timeout.secs') ?? longestSecs;
  if (timeoutSecs > longestSecs) {
    const problem =
      `${title} has a timeout of ${timeoutSecs} s, more than a third of the ${messageTimeoutSecs} s message timeout, so one crash could time its tuples out. ` +
      `Raise "topology.message.timeout.secs" to ${Math.min(3 * timeoutSecs, MAX_MESSAGE_TIMEOUT_SECS)}, or lower the bolt's timeout to ${longestSecs} s.`;
    refuseClash(conf, 'topology.message.timeout.secs', problem, findings);
  }
  return timeoutSecs;
}

function boltConcurrency({ conf, ownConf, stateful, title }: Inspected, findings: Findings): number {
  if (!stateful) return setting(conf, 'stormless.concurrency');
  const asked = setting(ownConf, 'stormless.concurrency');
  if (asked > 1) {
    findings.refuse(
      `${title} is stateful, so it runs one tuple at a time and cannot have a concurrency of ${asked}. Give it more tasks, or move the slow call to a bolt with no state.`,
    );
  }
  return 1;
}

function spoutTimeoutSecs(conf: Config, trigger: Trigger): number {
  const timeoutSecs =
    Math.min(2 * setting(conf, 'topology.message.timeout.secs'), MAX_RUN_SECS) + RUN_MARGIN_SECS;
  return trigger.type === 'kafka' ? Math.min(timeoutSecs, AWS_LIMITS.lambda.kafkaTimeoutSecs) : timeoutSecs;
}

function triggerOf(
  { conf, ownConf, traits: { trigger }, stateful, title }: Inspected,
  findings: Findings,
): Trigger {
  const key = 'stormless.spout.schedule';
  if (!trigger || (trigger.type === 'schedule' && isSet(ownConf, key))) {
    return { type: 'schedule', expression: setting(conf, key) };
  }
  if (trigger.type === 'schedule') {
    const { fault } = parseSchedule(String(trigger.expression));
    if (fault) findings.refuse(`${title} has the schedule ${show(trigger.expression)}. ${fault}`);
    return trigger;
  }
  const isTriggered = `${title} is run by its ${trigger.type} source`;
  if (isSet(ownConf, key)) findings.refuse(`${isTriggered}, so it takes no schedule. Remove it.`);
  if (stateful)
    findings.refuse(
      `${isTriggered}, several times at once, so it cannot have initState. Keep the state in a bolt.`,
    );
  return trigger;
}
