import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { TopologyError } from '../../../shared/base/errors.js';
import type { Command } from '../command.js';
import { scaffold, type Scaffolded } from '../init/scaffold.js';
import { say } from '../output.js';
import { EXIT } from '../program.js';

function makeProject(folder: string, from: string | undefined): Scaffolded {
  const root = dirname(createRequire(import.meta.url).resolve('stormless/package.json'));
  try {
    return scaffold(folder, root, from);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new TopologyError(
      `Cannot make a project in ${folder} (${error.message}). Name a folder that you can write to.`,
    );
  }
}

function shellWord(path: string): string {
  const word = path.replace(/^-/, './-');
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export const command: Command = {
  operands: ['[DIR]'],
  flags: {
    from: {
      value: 'SOURCE',
      help: "The git URL, tarball or checkout to get Stormless from (by default, this copy's)",
    },
  },
  run([typed = '.'], given) {
    const folder = resolve(typed);
    const { written, kept, source } = makeProject(folder, given.get('from')?.at(-1));
    say(
      `Made a project in ${folder}: ${written.join(', ')}`,
      ...kept.map((what) => `Kept your ${what}`),
      `It gets Stormless from ${source}`,
      '',
      'Next:',
      ...(folder === process.cwd() ? [] : [`  cd ${shellWord(typed)}`]),
      '  npm install',
      '  npm start',
    );
    return Promise.resolve(EXIT.ok);
  },
};
