import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { codeBlocks, compileErrors, type CodeBlock } from './code-blocks.js';

const FAULTY = `A fragment with a wrong method:

<!-- preamble
declare const builder: import('stormless').TopologyBuilder;
-->

\`\`\`ts
builder.setBlot();
\`\`\`

One with no preamble:

\`\`\`ts
builder.createTopology();
\`\`\`
`;

const pages = ['README.md', ...readdirSync('docs').map((file) => `docs/${file}`)]
  .filter((page) => page.endsWith('.md'))
  .map((page) => ({ page, markdown: readFileSync(page, 'utf8') }))
  .filter(({ markdown }) => /```(ts|typescript)\b/.test(markdown))
  .map((page) => ({ ...page, blocks: codeBlocks(page.page, page.markdown) }));
const faulty = codeBlocks('faulty.md', FAULTY);
let errors: Map<CodeBlock, string[]>;

beforeAll(() => {
  errors = compileErrors([...pages.flatMap(({ blocks }) => blocks), ...faulty]);
}, 300_000);

test.each(pages)('every TypeScript block of $page compiles', ({ markdown, blocks }) => {
  expect(blocks).toHaveLength(markdown.match(/```(ts|typescript)\b/g)!.length);
  expect(blocks.flatMap((block) => errors.get(block))).toEqual([]);
});

test('a fault is reported at its line, and a preamble serves one block only', () => {
  expect(faulty.flatMap((block) => errors.get(block))).toEqual([
    expect.stringMatching(/^faulty\.md:8 Property 'setBlot' does not exist on type 'TopologyBuilder'/),
    "faulty.md:14 Cannot find name 'builder'.",
  ]);
});
