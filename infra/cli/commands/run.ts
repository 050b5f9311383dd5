import type { Command, Given } from '../command.js';
import { CONF_FLAG, confOf, RESOURCE_FLAG, TASKS_FLAG } from '../conf-flag.js';
import { PORT_FLAG, portOf } from '../port-flag.js';
import { UsageError } from '../program.js';
import { FEED_FLAGS, Feeding } from '../run/feeding.js';
import { runOnce, type RunSettings } from '../run/run-once.js';
import { connectToWatcher } from '../run/watch-channel.js';
import { watchAndRun } from '../run/watch.js';

function settingsOf(entry: string, given: Given): RunSettings {
  if (given.has('port') && !given.has('ui')) throw new UsageError('--port is for the live view. Add --ui.');
  const stateFolder = given.get('state-dir')?.at(-1);
  if (stateFolder === '') throw new UsageError('--state-dir needs a value: --state-dir DIR');
  const port = given.has('ui') ? portOf(given) : undefined;
  return {
    entry,
    conf: confOf(given),
    drain: given.has('drain'),
    feeding: new Feeding(given),
    stateFolder,
    port,
    traced: given.get('trace') ?? [],
  };
}

/** The same command line without --watch. */
function argsOfOneRun(entry: string, given: Given): string[] {
  const flags = [...given]
    .filter(([name]) => name !== 'watch')
    .flatMap(([name, values]) =>
      values.length > 0 ? values.map((value) => `--${name}=${value}`) : [`--${name}`],
    );
  return ['run', ...flags, '--', entry];
}

export const command: Command = {
  operands: ['TOPOLOGY'],
  flags: {
    conf: CONF_FLAG,
    tasks: TASKS_FLAG,
    resource: RESOURCE_FLAG,
    drain: { help: 'Skip the waits, and end when the spouts are dry and nothing is pending' },
    ...FEED_FLAGS,
    watch: { help: 'Run again whenever the module or a file that it imports changes' },
    'state-dir': {
      value: 'DIR',
      help: 'Keep state, pending messages and dead letters in DIR for the next run',
    },
    ui: { help: 'Serve the live view to this machine' },
    port: PORT_FLAG,
    trace: { value: 'MESSAGE_ID', help: 'At the end, print what became of this message. May be repeated' },
  },
  async run([entry = ''], given) {
    const settings = settingsOf(entry, given);
    if (!given.has('watch')) return runOnce(settings, connectToWatcher());
    return watchAndRun(settings, argsOfOneRun(entry, given));
  },
};
