import { FormatError, type ByteReader, type ByteWriter } from './bytes.js';

export function writeList<T>(writer: ByteWriter, items: readonly T[], write: (item: T) => void): void {
  writer.varint(items.length);
  for (const item of items) write(item);
}

export function readList<T>(reader: ByteReader, read: () => T): T[] {
  const length = reader.varint();
  if (length > reader.remaining) throw new FormatError('A list is longer than the data that holds it.');
  return Array.from({ length }, read);
}

export function writeStrings(writer: ByteWriter, strings: readonly string[]): void {
  writeList(writer, strings, (text) => writer.string(text));
}

export function readStrings(reader: ByteReader): string[] {
  return readList(reader, () => reader.string());
}

export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
}
