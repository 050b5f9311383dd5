import type { Plan } from '../../../shared/plan/plan.js';
import { groupingLabel } from '../../common/labels.js';
import { counted } from '../../common/text.js';

/** Entity codes leave Mermaid nothing to read as syntax, HTML, Markdown or a formula. */
function asText(text: string): string {
  return text.replace(/[^\p{L}\p{N} ,.-]/gu, (char) => `#${char.codePointAt(0)};`);
}

/** Nodes are numbered, so an id is only ever a label. */
export function mermaidOf({ components }: Plan): string {
  const node = (id: string): string => `n${components.findIndex((component) => component.id === id)}`;
  const nodes = components.map(({ id, kind, tasks, host }) => {
    const place = host === undefined ? '' : `<br>inside ${asText(host)}`;
    const label = `"${asText(id)}<br>${counted(tasks, 'task')}${place}"`;
    return kind === 'spout' ? `${node(id)}([${label}])` : `${node(id)}[${label}]`;
  });
  const edges = components.flatMap(({ id, inputs }) =>
    inputs.map((input) => `${node(input.source)} -->|"${asText(groupingLabel(input))}"| ${node(id)}`),
  );
  return ['flowchart LR', ...nodes, ...edges].join('\n  ');
}
