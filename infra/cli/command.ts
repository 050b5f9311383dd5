import { parseArgs } from 'node:util';
import { didYouMean } from '../../shared/base/suggest.js';
import { table } from '../common/text.js';
import { UsageError } from './program.js';

export interface Flag {
  readonly help: string;
  readonly short?: string;
  /** What its value is called in the help. A flag with none is a switch. */
  readonly value?: string;
}

/** The flags that were given: each with its values in order, a switch with none. */
export type Given = ReadonlyMap<string, readonly string[]>;

export interface Syntax {
  /** What each argument is called in the help. One in square brackets is optional. */
  readonly operands: readonly string[];
  readonly flags: Readonly<Record<string, Flag>>;
}

export interface Command extends Syntax {
  /** Resolves to the exit code. */
  run(operands: readonly string[], given: Given): Promise<number>;
}

export interface Entry {
  readonly summary: string;
  /** Lazy, so that a command loads only what it uses. */
  load(): Promise<{ readonly command: Command } | { readonly commands: Commands }>;
}

export type Commands = Readonly<Record<string, Entry>>;

const HELP: Flag = { short: 'h', help: 'Show this help' };

/** Parses `args` and runs the command, or shows its help. `name` is what the user types before them. */
export async function invoke(
  name: string,
  summary: string,
  command: Command,
  args: string[],
): Promise<number> {
  const syntax = { operands: command.operands, flags: { ...command.flags, help: HELP } };
  const usage = `Usage: ${[name, ...syntax.operands].join(' ')} [options]`;
  const { operands, given } = parse(name, syntax, args);
  if (given.has('help')) {
    process.stdout.write(`${usage}\n\n${summary}\n\n${flagsHelp(syntax)}\n`);
    return 0;
  }
  const missing = syntax.operands.filter((operand) => !operand.startsWith('['))[operands.length];
  if (missing) throw new UsageError(`${missing} is missing. ${usage}`);
  const extra = operands[syntax.operands.length];
  if (extra !== undefined) throw new UsageError(`Unexpected argument "${extra}". ${usage}`);
  return command.run(operands, given);
}

function parse(name: string, { flags }: Syntax, args: string[]): { operands: string[]; given: Given } {
  const options = Object.fromEntries(
    Object.entries(flags).map(([flag, { value, short }]) => {
      return [flag, { type: value ? 'string' : 'boolean', ...(short && { short }) } as const];
    }),
  );
  // Not strict, so that the messages are ours.
  const { tokens, positionals } = parseArgs({ args, options, tokens: true, strict: false });
  const given = new Map<string, string[]>();
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const flag = Object.hasOwn(flags, token.name) ? flags[token.name] : undefined;
    if (!flag) {
      const known = Object.keys(flags).map((key) => `--${key}`);
      const typed = (args[token.index] ?? token.rawName).replace(/=.*/s, '');
      const confHint =
        flags.conf && typed.startsWith('--') ? ` A config key is set with -c ${token.name}=VALUE.` : '';
      throw new UsageError(
        `Unknown option "${typed}".${didYouMean(typed, known) || confHint} See: ${name} --help`,
      );
    }
    if (flag.value && (token.value === undefined || (!token.inlineValue && token.value.startsWith('--')))) {
      throw new UsageError(`${token.rawName} needs a value: ${token.rawName} ${flag.value}`);
    }
    if (!flag.value && token.value !== undefined) throw new UsageError(`${token.rawName} takes no value.`);
    given.set(token.name, (given.get(token.name) ?? []).concat(token.value ?? []));
  }
  return { operands: positionals, given };
}

function flagsHelp({ flags }: Syntax): string {
  return table(
    Object.entries(flags).map(([name, { short, value, help }]) => [
      `${short ? `-${short},` : '   '} --${name} ${value ?? ''}`,
      help,
    ]),
  );
}
