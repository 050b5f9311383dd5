import { logPartition } from '../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import type { Environment } from './handler.js';
import { randomId } from './ids.js';
import type { Activity, ErrorPhase, Ports, TaskRef } from './ports.js';
import { retryingPorts } from './retrying.js';

/** What one invocation of one task has to work with. Its ports retry until its deadline. */
export class Invocation {
  readonly environment: Environment;
  readonly plan: Plan;
  readonly component: ComponentPlan;
  readonly task: TaskRef;
  /** The task's name as the origin of its batches, and the partition of its log. */
  readonly origin: string;
  readonly ports: Ports;
  readonly deadlineMs: number;
  readonly abort = new AbortController();
  activity = noActivity();
  /** False if there is no sign that this work has come before and killed its process. */
  mayBeDeadly = true;
  /** It is a bolt's step inside a spout's invocation. */
  isInline = false;

  constructor(environment: Environment, taskIndex: number, deadlineMs: number) {
    this.environment = environment;
    this.plan = environment.plan;
    this.component = environment.component;
    this.task = { component: this.component.id, taskIndex };
    this.origin = logPartition(this.component.id, taskIndex);
    this.ports = retryingPorts(environment.ports, deadlineMs);
    this.deadlineMs = deadlineMs;
  }

  now(): number {
    return this.ports.clock.now();
  }

  newId(): string {
    return randomId(this.ports.random);
  }

  report(phase: ErrorPhase, error: unknown): void {
    this.ports.monitor.error(this.task, phase, error);
  }

  countEmits(stream: string, count: number, as: 'emitted' | 'stepped' = 'emitted'): void {
    const counts = this.activity[as];
    if (count > 0) counts.set(stream, (counts.get(stream) ?? 0) + count);
  }

  reportActivity(): void {
    if (this.isInline) this.activity.isInline = true;
    this.ports.monitor.activity(this.task, this.activity);
    this.activity = noActivity();
  }
}

function noActivity(): Activity {
  return {
    executed: 0,
    acked: 0,
    failed: 0,
    deadLettered: 0,
    emitted: new Map(),
    stepped: new Map(),
    received: new Map(),
    latencyMs: 0,
    backlogMs: 0,
    stateLoads: 0,
  };
}
