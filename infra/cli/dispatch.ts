import { createRequire } from 'node:module';
import { didYouMean } from '../../shared/base/suggest.js';
import { table } from '../common/text.js';
import { invoke, type Commands } from './command.js';
import { COMMANDS } from './commands.js';
import { EXIT, UsageError } from './program.js';

const PROGRAM = 'stormless';
/** What a newcomer may look for here, and another tool does. */
const ELSEWHERE = new Map([
  ['deploy', 'npx cdk deploy'],
  ['synth', 'npx cdk synth'],
  ['bootstrap', 'npx cdk bootstrap'],
  ['test', 'npm test'],
]);

function overview(path: string, commands: Commands): string {
  const rows = table(Object.entries(commands).map(([name, { summary }]) => [name, summary]));
  return `Usage: ${path} COMMAND [options]\n\n${rows}\n\nSee also: ${path} COMMAND --help, ${PROGRAM} --version\n`;
}

function version(): string {
  return (createRequire(import.meta.url)('stormless/package.json') as { version: string }).version;
}

/** Resolves to the exit code. */
export async function dispatch(args: string[]): Promise<number> {
  if (args[0] !== '--version' && args[0] !== '-v') return choose(PROGRAM, COMMANDS, args);
  process.stdout.write(`${version()}\n`);
  return EXIT.ok;
}

/** `path` is what the user has typed to reach these commands. */
async function choose(path: string, commands: Commands, [name, ...args]: string[]): Promise<number> {
  if (name === undefined) {
    process.stderr.write(overview(path, commands));
    return EXIT.usage;
  }
  if (name === 'help' && args[0]) return choose(path, commands, [...args, '--help']);
  if (['--help', '-h', 'help'].includes(name)) {
    process.stdout.write(overview(path, commands));
    return EXIT.ok;
  }
  const entry = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (!entry) throw new UsageError(`${unknown(path, name, commands)} See: ${path} --help`);
  const loaded = await entry.load();
  if ('commands' in loaded) return choose(`${path} ${name}`, loaded.commands, args);
  return invoke(`${path} ${name}`, `${entry.summary}.`, loaded.command, args);
}

function unknown(path: string, name: string, commands: Commands): string {
  if (name.startsWith('-')) return `Unknown option "${name}".${didYouMean(name, ['--help', '--version'])}`;
  if (/\.[cm]?[jt]s$/.test(name)) return `A command must come first. Did you mean "stormless run ${name}"?`;
  const elsewhere = path === PROGRAM ? ELSEWHERE.get(name) : undefined;
  if (elsewhere) return `Unknown command "${name}". Did you mean "${elsewhere}"?`;
  return `Unknown command "${name}".${didYouMean(name, Object.keys(commands))}`;
}
