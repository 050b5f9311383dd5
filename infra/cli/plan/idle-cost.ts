// What a deployed topology costs while no data arrives: a model, from request counts and list prices.
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { queuesOfTask } from '../../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../../shared/plan/plan.js';
import { PRICES } from '../../local/prices.js';
import { parseSchedule } from '../../local/schedule-expression.js';
import { counted } from '../text.js';

interface IdleItem {
  readonly what: string;
  readonly dollarsPerMonth: number;
}

export interface IdleCost {
  readonly dollarsPerMonth: number;
  readonly items: readonly IdleItem[];
}

export const IDLE_INVOCATION_MS = 50;
const RELAY_MEMORY_MB = 256;
const MONTH_MS = 730 * 3_600_000;
const POLLS_PER_MONTH = (AWS_LIMITS.lambda.idleReceivesPerMinute * MONTH_MS) / 60_000;
/** Send, receive and delete. */
const REQUESTS_PER_MESSAGE = 3;
/** Sources that Lambda reaches by polling a standard queue. */
const QUEUE_TRIGGERS = ['sqs', 's3', 'eventbridge'];

function invocationDollars(memoryMb: number): number {
  return PRICES.lambdaInvocation + (memoryMb / 1024) * (IDLE_INVOCATION_MS / 1000) * PRICES.lambdaGbSecond;
}

/** A message to a task that finds nothing to do. */
function idleStepDollars({ settings, stateful }: ComponentPlan): number {
  const stateRead = stateful ? PRICES.dynamodbReadUnit : 0;
  return REQUESTS_PER_MESSAGE * PRICES.sqsFifoRequest + invocationDollars(settings.memoryMb) + stateRead;
}

function polling({ components }: Plan): IdleItem {
  const fifo = components.reduce((sum, each) => sum + each.tasks * queuesOfTask(each, 0).length, 0);
  const sources = components.filter(({ trigger }) => trigger && QUEUE_TRIGGERS.includes(trigger.type));
  const standard = sources.length + 1;
  return {
    what: `Lambda polling ${counted(fifo + standard, 'empty queue')}`,
    dollarsPerMonth: POLLS_PER_MONTH * (fifo * PRICES.sqsFifoRequest + standard * PRICES.sqsStandardRequest),
  };
}

/** Averaged over a year, or over as many firings as are quick to count. */
function firingsPerMonth(expression: string, fromMs: number): number {
  const next = parseSchedule(expression);
  const weekMs = 7 * 86_400_000;
  let firings = 0;
  let atMs = next(fromMs);
  for (let weeks = 1; ; weeks++) {
    const spanMs = weeks * weekMs;
    for (; atMs !== undefined && atMs <= fromMs + spanMs; atMs = next(atMs)) firings++;
    if (firings >= 1000 || weeks === 52) return (firings * MONTH_MS) / spanMs;
  }
}

function wakes(component: ComponentPlan): IdleItem[] {
  const { id, trigger, tasks } = component;
  if (trigger?.type !== 'schedule') return [];
  const firings = tasks * firingsPerMonth(trigger.expression, Date.now());
  const dollarsPerMonth = firings * (PRICES.schedulerFiring + idleStepDollars(component));
  return [{ what: `waking ${counted(tasks, 'task')} of ${id} at ${trigger.expression}`, dollarsPerMonth }];
}

function ticks(component: ComponentPlan): IdleItem[] {
  const { id, tasks, settings } = component;
  if (component.kind !== 'bolt' || !settings.tickMs) return [];
  const relay = REQUESTS_PER_MESSAGE * PRICES.sqsStandardRequest + invocationDollars(RELAY_MEMORY_MB);
  const dollarsPerMonth = tasks * (MONTH_MS / settings.tickMs) * (relay + idleStepDollars(component));
  return [
    { what: `ticking ${counted(tasks, 'task')} of ${id} every ${settings.tickMs / 1000} s`, dollarsPerMonth },
  ];
}

export function idleCostOf(plan: Plan): IdleCost {
  const items = [polling(plan), ...plan.components.flatMap(wakes), ...plan.components.flatMap(ticks)];
  return { dollarsPerMonth: items.reduce((sum, item) => sum + item.dollarsPerMonth, 0), items };
}
