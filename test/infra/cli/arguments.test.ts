import { expect, test, vi } from 'vitest';
import { COMMANDS } from '../../../infra/cli/commands.js';
import { confOf } from '../../../infra/cli/conf-flag.js';
import { dispatch } from '../../../infra/cli/dispatch.js';
import { version } from '../../../package.json';
import { stormless } from './shell.js';

test.each([
  ['rnu', 'Unknown command "rnu". Did you mean "run"?'],
  ['deploy', 'Unknown command "deploy". Did you mean "npx cdk deploy"?'],
  ['toString', 'Unknown command "toString"'],
  ['t.ts', 'Did you mean "stormless run t.ts"?'],
  ['--verison', 'Did you mean "--version"?'],
  ['run t.ts --drian', 'Unknown option "--drian". Did you mean "--drain"?'],
  ['run t.ts -drain', 'Unknown option "-drain". Did you mean "--drain"?'],
  ['run t.ts --input book.txt', 'Unknown option "--input". A config key is set with -c input=VALUE.'],
  ['run', 'TOPOLOGY is missing'],
  ['run t.ts book.txt', 'Unexpected argument "book.txt"'],
  ['run t.ts -c', '-c needs a value'],
  ['run t.ts -c --drain', '-c needs a value'],
  ['run t.ts -c input', '-c takes KEY=VALUE'],
  ['run t.ts --drain=no', '--drain takes no value'],
  ['plan t.ts --format json', 'Use text or mermaid, or give --json'],
  ['plan t.ts --json --format mermaid', 'not both'],
])('"stormless %s" says what to type instead', async (line, message) => {
  await expect(dispatch(line.split(' '))).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringContaining(message),
  });
});

test('config values are JSON when they parse, and the last one wins', () => {
  const pairs = [
    'n=1',
    'n=2',
    'on=true',
    'list=["a"]',
    'url=a=b',
    'none=',
    'quoted="7"',
    'id=12345678901234567891',
  ];
  expect(confOf(new Map([['conf', pairs]]))).toEqual({
    n: 2,
    on: true,
    list: ['a'],
    url: 'a=b',
    none: '',
    quoted: '7',
    id: '12345678901234567891',
  });
});

test.each(Object.keys(COMMANDS))('%s has help', async (name) => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const code = await dispatch([name, '--help']);
  const [[help]] = write.mock.calls;
  write.mockRestore();
  expect([code, help]).toEqual([0, expect.stringContaining(`Usage: stormless ${name}`)]);
});

test('the version goes to stdout, and a usage error to stderr with code 2', async () => {
  expect(await stormless('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  expect(await stormless('x')).toEqual({
    code: 2,
    stdout: '',
    stderr: 'stormless: Unknown command "x". See: stormless --help\n',
  });
});
