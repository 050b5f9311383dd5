// The files that an estimate reads. They go through FileSpout's reader, so they may be saved in any way that it takes.
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { openContent } from '../../functions/sources/file/content.js';
import { FileProblem } from '../../functions/sources/file/file-problem.js';
import { readLines, START } from '../../functions/sources/file/lines.js';
import { listFiles } from '../../functions/sources/file/list-files.js';
import type { StoredFile } from '../../functions/sources/file/stored-file.js';
import { TopologyError } from '../../shared/api/errors.js';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { show } from '../../shared/plan/findings.js';
import { didYouMean } from '../../shared/plan/suggest.js';
import type { Trigger } from '../../shared/plan/traits.js';
import { PRICES, type Prices } from '../local/prices.js';
import { MAX_SAMPLE_RECORDS } from './own-data.js';

const MAX_PRICES_BYTES = 64 * 1024;
/** Reading stops once a sample has this much. */
const MAX_SAMPLE_BYTES = 64 * 2 ** 20;

async function filesAt(path: string): Promise<readonly StoredFile[]> {
  const { files } = await listFiles(path, path, true);
  if (files.length > 0) return files;
  throw new TopologyError(`There is no file "${path}". Check the path.`);
}

async function* linesOf(file: StoredFile): AsyncGenerator<string> {
  try {
    for await (const lines of readLines(
      await openContent(file),
      { maxLineBytes: AWS_LIMITS.sqs.messageBytes },
      START,
    )) {
      for (const { line, text, problem } of lines) {
        if (problem) throw new TopologyError(`${file.name}, line ${line}: ${problem}.`);
        yield text;
      }
    }
  } catch (error) {
    throw error instanceof FileProblem ? new TopologyError(error.message) : error;
  }
}

async function* recordsIn(path: string, trigger: Trigger): AsyncGenerator<[record: unknown, bytes: number]> {
  for (const file of await filesAt(path)) {
    if (trigger.type !== 's3') {
      for await (const line of linesOf(file)) if (line.trim() !== '') yield [line, line.length];
    } else if (file.sizeBytes > MAX_SAMPLE_BYTES) {
      throw new TopologyError(
        `${file.name} is over ${MAX_SAMPLE_BYTES / 2 ** 20} MiB. Give a smaller sample.`,
      );
    } else {
      const { prefix = '', suffix = '' } = trigger;
      const name = basename(file.name);
      const key = prefix + name + (name.endsWith(suffix) ? '' : suffix);
      yield [{ key, body: await buffer(file.read(0)) }, file.sizeBytes];
    }
  }
}

/** The first records of a file or a glob: its lines, or for an S3 source, each file as an object. */
export async function readSample(path: string, trigger: Trigger): Promise<unknown[]> {
  const records = [];
  let totalBytes = 0;
  for await (const [record, bytes] of recordsIn(path, trigger)) {
    totalBytes += bytes;
    if (records.push(record) === MAX_SAMPLE_RECORDS || totalBytes >= MAX_SAMPLE_BYTES) break;
  }
  if (records.length > 0) return records;
  throw new TopologyError(`"${path}" has no records. Put one on each line.`);
}

/** The built-in prices, with those that the file names replaced. */
export async function readPrices(path: string): Promise<Prices> {
  const example = 'It should hold one JSON object, such as {"sqsFifoRequest": 0.0000005}.';
  const [file, ...others] = await filesAt(path);
  if (others.length > 0)
    throw new TopologyError(`"${path}" matches several files. Name one table of prices.`);
  let text = '';
  for await (const line of linesOf(file!)) {
    text += `${line}\n`;
    if (text.length > MAX_PRICES_BYTES)
      throw new TopologyError(`${path} is too long for a table of prices. ${example}`);
  }
  let given: unknown;
  try {
    given = JSON.parse(text);
  } catch (error) {
    throw new TopologyError(
      `${path} is not JSON: ${(error as Error).message.replace(/\s+/g, ' ')}. ${example}`,
    );
  }
  if (typeof given !== 'object' || given === null || Array.isArray(given))
    throw new TopologyError(`${path} holds ${show(given)}. ${example}`);
  const names = Object.keys(PRICES);
  for (const [name, price] of Object.entries(given)) {
    if (!names.includes(name))
      throw new TopologyError(
        `${path}: There is no price "${name}".${didYouMean(name, names) || ` Use: ${names.join(', ')}.`}`,
      );
    if (!Number.isFinite(price) || price < 0)
      throw new TopologyError(
        `${path}: "${name}" must be a number of dollars, 0 or more, but is ${show(price)}.`,
      );
  }
  return { ...PRICES, ...given };
}
