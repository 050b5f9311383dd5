import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TopologyError } from '../../../shared/base/errors.js';
import { projectManifest, readManifest, SCRIPTS, stormlessOf } from './manifest.js';
import { projectName } from './project-name.js';
import { givenSource, isFolder, ownSource } from './source.js';

const TEMPLATES = fileURLToPath(new URL('template', import.meta.url));

/** The project can do with the user's own version of these. */
const OPTIONAL = ['README.md', '.gitignore', '.npmrc', 'tsconfig.json'];

/** What `git init`, `npm init` and `npm install` leave, and a few other files that cannot be code. */
const NOT_CODE = /^(node_modules|package(-lock)?\.json|\.(git\w*|npmrc|DS_Store)|LICENSE|.*\.(md|tgz))$/;

const COPY_CHECKOUT = `# Copy the Stormless checkout. A link to it would bring a second copy of the CDK.
install-links=true
`;

export interface Scaffolded {
  readonly written: string[];
  /** What was there already, and stays. */
  readonly kept: string[];
  readonly source: string;
}

/** A leading `_` stands for a dot, which would hide the template from the build. */
function renderTemplates(name: string): Map<string, string> {
  return new Map(
    readdirSync(TEMPLATES).map((file) => [
      basename(file, '.template').replace(/^_/, '.'),
      readFileSync(join(TEMPLATES, file), 'utf8').replaceAll('{{name}}', name),
    ]),
  );
}

function mayHoldCode(folder: string): boolean {
  return existsSync(folder) && !readdirSync(folder).every((entry) => NOT_CODE.test(entry));
}

/** Makes a project in `folder`, or refuses before it writes. `root` is the folder of this copy of Stormless. */
export function scaffold(folder: string, root: string, from?: string): Scaffolded {
  const name = projectName(basename(folder));
  const existing = readManifest(join(folder, 'package.json')) ?? {};
  const source =
    from === undefined ? (stormlessOf(existing) ?? ownSource(root, folder)) : givenSource(from, folder);
  const manifest = {
    ...projectManifest(existing, readManifest(join(root, 'package.json')) ?? {}, name, source),
    // Top-level await needs ES modules, but a new "type" would break code that is there already.
    ...(!mayHoldCode(folder) && { type: 'module' }),
  };
  const files = renderTemplates(name);
  if (isFolder(source, folder)) files.set('.npmrc', COPY_CHECKOUT);

  const taken = [...files.keys()].filter((file) => lstatSync(join(folder, file), { throwIfNoEntry: false }));
  const inTheWay = taken.filter((file) => !OPTIONAL.includes(file));
  if (inTheWay.length > 0) {
    throw new TopologyError(
      `${folder} already has ${inTheWay.join(', ')}, so nothing was written. Name a new folder: stormless init DIR`,
    );
  }
  for (const file of taken) files.delete(file);

  mkdirSync(folder, { recursive: true });
  for (const [file, text] of files) writeFileSync(join(folder, file), text, { flag: 'wx' });
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  const ownScripts = Object.keys(SCRIPTS).filter((key) => manifest.scripts?.[key] !== SCRIPTS[key]);
  const kept = [...taken, ...ownScripts.map((key) => `"${key}" script (in place of: ${SCRIPTS[key]})`)];
  return { written: [...files.keys(), 'package.json'], kept, source };
}
