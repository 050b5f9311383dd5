import { groupingLabel } from '../../common/labels.js';
import { counted, dollars, printable, table } from '../../common/text.js';
import { IDLE_INVOCATION_MS } from '../../cost/idle-cost.js';
import type { ComponentOverview, Overview } from './overview.js';
import { TIME_FIELD } from '../../../shared/model/steps.js';

function componentLines(component: ComponentOverview): string[] {
  const { id, kind, tasks, queues, trigger, tickMs, host, inlinedBy } = component;
  const facts = [
    kind,
    counted(tasks, 'task'),
    host === undefined
      ? counted(queues.length, 'queue')
      : `runs inside ${host}, with no function or queue of its own`,
    inlinedBy && `inline in ${inlinedBy.join(' and ')}`,
    component.stateful && 'stateful',
    component.exactlyOnce && 'exactly once',
    tickMs && `a tick every ${tickMs / 1000} s`,
  ];
  const details = [
    ...(trigger ? [`woken by ${trigger.type === 'schedule' ? trigger.expression : trigger.type}`] : []),
    ...component.needs.map((need) =>
      need.type === 'files' ? `reads ${need.path}` : `${need.access}s ${need.type} ${need.resource}`,
    ),
    ...(component.resources ?? []).map(
      ({ type, name, access = 'invoke' }) => `uses ${type} ${name} (${access})`,
    ),
    ...component.inputs.map((input) => `from ${input.source}: ${groupingLabel(input)}`),
    ...component.streams
      .filter(({ stepped }) => !stepped)
      .map(
        ({ id, fields, open }) =>
          `emits ${id} (${open ? 'any fields' : fields.filter((field) => field !== TIME_FIELD).join(', ')})`,
      ),
  ];
  return [`${id}: ${facts.filter(Boolean).join(', ')}`, ...details.map((line) => `  ${line}`)].map(printable);
}

export function describe({ components, sharedQueues, warnings, idleCost }: Overview): string {
  const tasks = components.reduce((sum, component) => sum + component.tasks, 0);
  const queues = components.reduce((sum, component) => sum + component.queues.length, sharedQueues.length);
  return [
    ...components.flatMap(componentLines),
    '',
    `${counted(components.length, 'component')}, ${counted(tasks, 'task')}, ${counted(queues, 'queue')} ` +
      '(with one for timers and one for dead letters)',
    '',
    `Idle on AWS: about ${dollars(idleCost.dollarsPerMonth)} a month`,
    table(idleCost.items.map((item) => [dollars(item.dollarsPerMonth), item.what])),
    `A model: us-east-1 prices, no free tier, ${IDLE_INVOCATION_MS} ms for an idle invocation. ` +
      'Storage is extra.',
    ...warnings.flatMap((warning) => ['', `Warning: ${printable(warning)}`]),
  ].join('\n');
}
