import type { ComponentPlan } from './plan.js';

export function taskIndexesOf({ tasks }: ComponentPlan): number[] {
  return Array.from({ length: tasks }, (_, index) => index);
}
