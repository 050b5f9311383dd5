import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dice } from '../../../infra/local/dice.js';

/** More rows than any envelope holds, so that compression never meets the same one twice. */
const DISTINCT_PAYLOADS = 100_000;
const PAYLOAD_BYTES = 100;

/** The lines that are not blank of the AWS CDK's module guides (Apache-2.0), which `npm ci` installs. */
function text(): string[] {
  const cdk = join(import.meta.dirname, '../../../node_modules/aws-cdk-lib');
  return readdirSync(cdk)
    .sort()
    .map((module) => join(cdk, module, 'README.md'))
    .filter((path) => existsSync(path))
    .flatMap((path) => readFileSync(path, 'utf8').split(/\r\n?|\n/))
    .filter((line) => line.trim() !== '');
}

function bytes(): Uint8Array[] {
  const dice = new Dice(1);
  return Array.from({ length: DISTINCT_PAYLOADS }, () =>
    new Uint8Array(PAYLOAD_BYTES).map(() => dice.next()),
  );
}

const MAKERS = {
  text,
  bytes,
  /** For comparisons with JSON and with Storm's driver, which carry text. */
  characters: () => bytes().map((each) => Buffer.from(each).toString('base64').slice(0, PAYLOAD_BYTES)),
  numbers: () => Array.from({ length: 1000 }, (_, index) => index),
  keys: () => Array.from({ length: 1_000_000 }, (_, index) => `customer-${index}`),
};

export type Input = keyof typeof MAKERS;
const made = new Map<Input, readonly unknown[]>();

/** Made once, so that no run is charged for it. */
export function rowsOf(input: Input): readonly unknown[] {
  if (!made.has(input)) made.set(input, MAKERS[input]());
  return made.get(input)!;
}

export function firstRows(input: Input, count: number): unknown[] {
  const rows = rowsOf(input);
  return Array.from({ length: count }, (_, index) => rows[index % rows.length]);
}
