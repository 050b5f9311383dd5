import type { Random } from './ports.js';

export const ID_LENGTH = 11;

/** 64 random bits, as text. */
export function randomId(random: Random): string {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeUInt32BE(random.next(), 0);
  bytes.writeUInt32BE(random.next(), 4);
  return bytes.toString('base64url');
}

export function xorOf(ids: Iterable<string>): string {
  const bytes = Buffer.alloc(8);
  let sum = 0n;
  for (const id of ids) {
    bytes.write(id, 'base64url');
    sum ^= bytes.readBigUInt64BE();
  }
  bytes.writeBigUInt64BE(sum);
  return bytes.toString('base64url');
}
