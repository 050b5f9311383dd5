import { LINE_OVERHEAD_BYTES } from './cloudwatch.js';

/** Swallows what is printed during `work`, and resolves to the bytes that CloudWatch would bill for it. */
export async function silenced(work: () => Promise<void>): Promise<number> {
  let bytes = 0;
  const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const text = Buffer.from(chunk).toString();
    bytes += Buffer.byteLength(text) + (text.split('\n').length - 1) * LINE_OVERHEAD_BYTES;
    const written = rest.at(-1);
    if (typeof written === 'function') queueMicrotask(written as () => void);
    return true;
  };
  const originals = [process.stdout, process.stderr].map(
    (stream) => [stream, stream.write.bind(stream)] as const,
  );
  for (const [stream] of originals) stream.write = write;
  try {
    await work();
  } finally {
    for (const [stream, original] of originals) stream.write = original;
  }
  return bytes;
}
