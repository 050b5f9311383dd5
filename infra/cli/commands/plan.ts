import type { Plan } from '../../../shared/plan/plan.js';
import { loadTopology } from '../../bundle/load-topology.js';
import type { Command } from '../command.js';
import { CONF_FLAG, confOf } from '../conf-flag.js';
import { describe } from '../plan/describe.js';
import { mermaidOf } from '../plan/mermaid.js';
import { overviewOf } from '../plan/overview.js';
import { EXIT, UsageError } from '../program.js';

const FORMATS = new Map<string, (plan: Plan) => string>([
  ['text', (plan) => describe(overviewOf(plan))],
  ['json', (plan) => JSON.stringify(overviewOf(plan), null, 2)],
  ['mermaid', mermaidOf],
]);

export const command: Command = {
  operands: ['TOPOLOGY'],
  flags: {
    conf: CONF_FLAG,
    format: { value: 'FORMAT', help: 'text (the default), json or mermaid' },
    json: { help: 'Short for --format json' },
  },
  async run([entry = ''], given) {
    const format = given.get('format')?.at(-1) ?? (given.has('json') ? 'json' : 'text');
    const render = FORMATS.get(format);
    if (!render) throw new UsageError(`Unknown format "${format}". Use text, json or mermaid.`);
    if (given.has('json') && format !== 'json')
      throw new UsageError(`Give --json or --format ${format}, not both.`);

    // What the module prints as it loads must not spoil output that a program reads.
    globalThis.console = new console.Console(process.stderr);
    const { plan } = await loadTopology(entry, confOf(given));
    process.stdout.write(`${render(plan)}\n`);
    if (format === 'mermaid')
      for (const warning of plan.warnings) process.stderr.write(`Warning: ${warning}\n`);
    return EXIT.ok;
  },
};
