import { createRequire } from 'node:module';
import { didYouMean } from '../../shared/plan/suggest.js';
import { invoke } from './command.js';
import { COMMANDS } from './commands.js';
import { EXIT, UsageError } from './program.js';
import { table } from './text.js';

function overview(): string {
  const commands = table(Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]));
  return `Usage: stormless COMMAND [options]\n\n${commands}\n\nSee also: stormless COMMAND --help, stormless --version\n`;
}

function version(): string {
  return (createRequire(import.meta.url)('stormless/package.json') as { version: string }).version;
}

/** Resolves to the exit code. */
export async function dispatch([name, ...args]: string[]): Promise<number> {
  if (name === undefined) {
    process.stderr.write(overview());
    return EXIT.usage;
  }
  if (name === 'help' && args[0]) return dispatch([args[0], '--help']);
  if (['--help', '-h', 'help', '--version', '-v'].includes(name)) {
    process.stdout.write(name.includes('v') ? `${version()}\n` : overview());
    return EXIT.ok;
  }
  const entry = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!entry) throw new UsageError(`${unknown(name)} See: stormless --help`);
  return invoke(`stormless ${name}`, `${entry.summary}.`, (await entry.load()).command, args);
}

function unknown(name: string): string {
  if (name.startsWith('-')) return `Unknown option "${name}".${didYouMean(name, ['--help', '--version'])}`;
  if (/\.[cm]?[jt]s$/.test(name)) return `A command must come first. Did you mean "stormless run ${name}"?`;
  return `Unknown command "${name}".${didYouMean(name, Object.keys(COMMANDS))}`;
}
