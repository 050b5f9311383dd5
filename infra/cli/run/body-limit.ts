// How much one request to `--listen` may bring. A body is held whole before it is fed.
import type { IncomingMessage } from 'node:http';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import type { Trigger } from '../../../shared/plan/traits.js';

const MIB = 2 ** 20;
/** AWS has no such limit, because there no request stands between a source and its spout. */
const MAX_FED_BYTES = 64 * MIB;

export interface BodyLimit {
  readonly maxBytes: number;
  /** What the sender of a longer body is told. */
  readonly refusal: string;
}

function limit(maxBytes: number, whose: string, fix: string): BodyLimit {
  const refusal = `The body is over ${maxBytes / MIB} MiB (${maxBytes} bytes), the limit of ${whose}. ${fix}`;
  return { maxBytes, refusal };
}

export function bodyLimitOf(spout: string, type: Trigger['type'] | undefined): BodyLimit {
  const split = 'Split the records over several requests';
  if (type === 'http') return limit(AWS_LIMITS.lambda.payloadBytes, 'a Lambda function URL', `${split}.`);
  const smaller = type === 's3' ? 'Send a smaller object' : split;
  return limit(MAX_FED_BYTES, '--listen', `${smaller}, or use --feed ${spout}=FILE.`);
}

/** Undefined as soon as the body passes `maxBytes`. The rest is left unread, and the connection open. */
export async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, bytes);
}
