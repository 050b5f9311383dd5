import { NO_KEY_FIELD, SPREAD_FIELD } from '../../shared/model/steps.js';
import { componentOf } from '../../shared/plan/lookup.js';
import type { InputPlan, Plan } from '../../shared/plan/plan.js';

/** What it comes to, to group by a hidden field of `stormless/streams`. */
const HIDDEN_GROUPINGS = new Map([
  [NO_KEY_FIELD, 'all in one key'],
  [SPREAD_FIELD, 'spread evenly'],
]);

export function groupsByUserFields({ fields }: InputPlan): boolean {
  return fields.length > 0 && !HIDDEN_GROUPINGS.has(fields[0]!);
}

export function groupingLabel({ grouping, fields, stream }: InputPlan): string {
  const by = fields.length > 0 ? ` by ${fields.join(', ')}` : '';
  const how = HIDDEN_GROUPINGS.get(fields[0]!) ?? grouping + by;
  return `${how}${stream === 'default' ? '' : ` on ${stream}`}`;
}

/** In a drawing, the name of a stream that steps emit on would only repeat where its arrow points. */
export function edgeLabel(plan: Plan, input: InputPlan): string {
  const isStepped = componentOf(plan, input.source).streams.find(({ id }) => id === input.stream)?.stepped;
  return groupingLabel(isStepped ? { ...input, stream: 'default' } : input);
}
