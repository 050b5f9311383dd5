// After a change to the schema, `npx vitest run -u configuration-page` rewrites the page.
import { format } from 'prettier';
import { expect, test } from 'vitest';
import { MAX_TASKS, SCHEMA } from '../../../shared/plan/config-schema.js';
import { IGNORED_KEYS } from '../../../shared/plan/ignored-keys.js';

const SCOPES = {
  deployer: 'the deployer only',
  topology: 'the whole topology',
  component: 'the topology or one component',
  spout: 'the topology or one spout',
  bolt: 'the topology or one bolt',
};

const code = (text) => `\`${text}\``;

function keyRows(pattern) {
  const rows = Object.entries(SCHEMA)
    .filter(([key]) => pattern.test(key))
    .map(([key, schema]) => {
      const fallback = 'default' in schema ? code(schema.default) : (schema.defaultText ?? 'none');
      return `| ${code(key)} | ${schema.meaning} | ${schema.type.expected} | ${fallback} | ${SCOPES[schema.scope]} |`;
    });
  return ['| Key | Meaning | Value | Default | Set for |', '|-|-|-|-|-|', ...rows].join('\n');
}

const page = `<!-- Generated from shared/plan/config-schema.ts. To update: npx vitest run -u configuration-page -->

# Configuration

Configuration is one flat record of JSON values. A component reads it as the \`conf\` of \`open\` or \`prepare\`.
Keys that begin with \`topology.\` or \`storm.\` are Storm's, those that begin with \`stormless.\` are listed below,
and the rest are yours.

There are four places to set a key. A later one beats an earlier one.

1. The module: \`builder.createTopology(conf)\`.
2. The deployer: \`stormless run -c key=value\`, the construct's \`conf\`, or the \`conf\` of a local run.
3. A component's \`getComponentConfiguration()\`.
4. The component's wiring: \`addConfiguration(key, value)\`, or a setter such as \`setNumTasks\`.

For the keys on this page, text such as \`"30"\` or \`"true"\` is converted, and \`null\` restores the default. A value
out of range or an unknown \`stormless.\` key is an error. Your own keys reach components as you gave them, and
only they may hold CDK tokens.

## Storm's keys

${keyRows(/^(topology|storm)\./)}

A topology may have ${MAX_TASKS} tasks in all. A spout that is run by an event source has one task. On a queue, its
parallelism is the number of invocations that may run at once: 5 by default, and at least 2.

## Stormless's keys

${keyRows(/^stormless\./)}

## Storm's keys that have no effect

These earn a warning, as does any other \`topology.\` or \`storm.\` key that is not above.

| Keys that begin with | Why |
|-|-|
${IGNORED_KEYS.map(({ prefixes, reason }) => `| ${prefixes.map(code).join(', ')} | ${reason} |`).join('\n')}
`;

test('the reference page says what the schema says', async () => {
  await expect(await format(page, { parser: 'markdown' })).toMatchFileSnapshot(
    '../../../docs/configuration.md',
  );
});
