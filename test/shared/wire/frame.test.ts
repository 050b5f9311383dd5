import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NewerFormatError } from '../../../shared/wire/bytes.js';
import { frame, unframe } from '../../../shared/wire/frame.js';
import { hex, SEEDED, seededRandom } from './arbitraries.js';

const noise = (length) => Uint8Array.from({ length }, seededRandom(1));
const prose = (length) => Buffer.alloc(length, 'the cow jumped over the moon ');
const open = (bytes, maxBytes = 1e6) => unframe('envelope', 1, bytes, maxBytes);

test('a frame gives back its version and payload, compressed or not', () => {
  const payloads = fc.oneof(fc.uint8Array(), fc.nat(70_000).map(prose));
  fc.assert(
    fc.property(payloads, fc.nat(255), fc.constantFrom(1, 1024, Infinity), (payload, version, chunk) => {
      const read = unframe('snapshot', 255, frame('snapshot', version, payload, chunk), payload.length);
      expect([read.version, Buffer.compare(read.payload, payload)]).toEqual([version, 0]);
    }),
    SEEDED,
  );
});

test('a payload is compressed only when that saves a billed chunk', () => {
  const isCompressed = (payload, chunk) => frame('envelope', 1, payload, chunk).length < payload.length;
  expect(isCompressed(prose(1000), 1024)).toBe(false);
  expect(isCompressed(prose(1020), 1024)).toBe(true);
  expect(isCompressed(noise(200_000), 1024)).toBe(false);
  expect(isCompressed(Buffer.concat([noise(1200), prose(700)]), 1024)).toBe(false);
  expect(isCompressed(Buffer.concat([noise(100_000), prose(100_000)]), 49_152)).toBe(true);
});

test.each([Infinity, 64])('every flipped bit and every cut is refused as damage (chunk %d)', (chunk) => {
  const bytes = frame('envelope', 1, prose(100), chunk);
  const damaged = [Buffer.concat([bytes, Buffer.of(0)])];
  for (let at = 0; at < bytes.length; at++) {
    damaged.push(bytes.subarray(0, at));
    for (let bit = 0; bit < 8; bit++)
      damaged.push(bytes.map((byte, i) => (i === at ? byte ^ (1 << bit) : byte)));
  }
  for (const copy of damaged)
    expect(() => open(copy)).toThrow(expect.objectContaining({ name: 'FormatError' }));
});

test('a newer version asks for the newer release', () => {
  const bytes = frame('envelope', 2, prose(10), Infinity);
  expect(() => open(bytes)).toThrow(NewerFormatError);
  expect(() => open(bytes)).toThrow(/format 2.*newer release.*Deploy/);
});

test('one kind is not taken for another', () => {
  expect(() => open(frame('parcel', 1, prose(10), Infinity))).toThrow('not a Stormless envelope');
});

test.each([Infinity, 64])('a payload past the limit is refused with the limit (chunk %d)', (chunk) => {
  expect(() => open(frame('envelope', 1, prose(5001), chunk), 5000)).toThrow('limit of 5000');
});

test('a frame that understates its size does not get round the limit', () => {
  const bytes = Buffer.from(frame('envelope', 1, prose(10_000), 64));
  bytes[4] = 1;
  bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  expect(() => open(bytes, 5000)).toThrow('does not hold');
});

test('a frame has the documented layout', () => {
  expect(hex(frame('envelope', 1, Uint8Array.of(0xab, 0xcd), 1024))).toBe('e1010002abcd754f18fa');
});
