import type { InputPlan } from '../../shared/plan/plan.js';

export function groupingLabel({ grouping, fields, stream }: InputPlan): string {
  const by = fields.length > 0 ? ` by ${fields.join(', ')}` : '';
  return `${grouping}${by}${stream === 'default' ? '' : ` on ${stream}`}`;
}
