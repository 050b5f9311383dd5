import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { describe, expect, test } from 'vitest';
import { LAYERS } from '../../tools/layers.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

describe('the linter', () => {
  // The project's own configuration, without the type checker, which takes long to start.
  const eslint = new ESLint({
    cwd: ROOT,
    overrideConfig: tseslint.configs.disableTypeChecked,
    ruleFilter: ({ ruleId }) => ruleId === 'local/layers',
  });
  const lint = async (filePath: string, code: string): Promise<string[]> => {
    const [result] = await eslint.lintText(code, { filePath });
    return result!.messages.map(({ line, message }) => `${line}: ${message}`);
  };

  test.each([
    "import { runStateful } from '../bolt/stateful.js';",
    "import '../bolt/stateful.js';",
    "import type { Scope } from '../bolt/stateful-operator.js';",
    "import { type Scope } from '../bolt/stateful-operator.js';",
    "type Scope = import('../bolt/stateful-operator.js').Scope;",
    "export { runStateful } from '../bolt/stateful.js';",
    "export type { Scope } from '../bolt/stateful-operator.js';",
    "export * from '../bolt/stateful.js';",
    "export * as stateful from '../bolt/stateful.js';",
    "export type * from '../bolt/stateful.js';",
    "export type * as stateful from '../bolt/stateful.js';",
    "const load = () => import('../bolt/windows/operator.js');",
    'const load = () => import(`../bolt/stateful.js`);',
    "import '../../functions/bolt/stateful.js';",
  ])('reports a later sibling in %s', async (code) => {
    expect(await lint('functions/log/new.ts', `\n${code}`)).toEqual([
      expect.stringContaining('2: functions/log/ imports functions/bolt/, which'),
    ]);
  });

  test('reports a later sibling among nested folders', async () => {
    expect(await lint('functions/spout/scheduled/new.ts', "import '../events/run.js';")).toEqual([
      expect.stringContaining('functions/spout/scheduled/ imports functions/spout/events/'),
    ]);
  });

  test('reports a later sibling that is reached through a file beside the layers', async () => {
    expect(await lint('functions/spout/scheduled/new.ts', "import '../handler.js';")).toEqual([
      expect.stringContaining('imports functions/spout/events/ through functions/spout/handler.ts'),
    ]);
  });

  test('reports a folder that is not listed', async () => {
    expect(await lint('infra/local/extra/new.ts', '')).toEqual([
      expect.stringContaining('infra/local/extra/ is not a layer'),
    ]);
  });

  test('allows a folder its own files, those beside it and earlier siblings', async () => {
    const paths = [
      './run.js',
      '../pump.js',
      '../scheduled/run.js',
      '../../log/log.js',
      '../../../shared/base/show.js',
    ];
    const code = paths.map((path) => `import '${path}';`).join('\n');
    expect(await lint('functions/spout/events/new.ts', code)).toEqual([]);
  });
});

describe('the list of layers', () => {
  const folders = Object.entries(LAYERS).flatMap(([parent, names]) =>
    names.map((name) => (parent === '.' ? name : `${parent}/${name}`)),
  );

  test('names only folders that exist', () => {
    expect(folders.filter((folder) => !existsSync(join(ROOT, folder)))).toEqual([]);
  });

  test('is the one that docs/architecture.md shows, in the same order', () => {
    const page = readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8');
    const section = page.split(/^## /m).find((each) => each.startsWith('Layers'))!;
    // A row is a folder. Where its second cell is a list of names, it stands for those subfolders.
    const rows = section.matchAll(/^\| `(\S+)\/` +\|(?: ((?:`[\w-]+`(?:, )?)+) +\|$)?/gm);
    const shown = [...rows].flatMap(([, folder, names]) =>
      names ? names.split(', ').map((name) => `${folder}/${name.slice(1, -1)}`) : [folder],
    );
    expect(shown).toEqual(folders);
  });
});
