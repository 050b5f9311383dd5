// Each line is decoded on its own, so it reads the same wherever a run resumes.
import { isUtf8 } from 'node:buffer';

/** Answers undefined when the bytes are not text in the file's encoding. */
export type Decoder = (bytes: Buffer, start: number, end: number) => string | undefined;

const REPLACEMENT = '\uFFFD';
const DECODED_NON_ASCII = /[^\0-\x7F\uFFFD]/;

function strictDecoder(encoding: string): Decoder {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes, start, end) => {
    try {
      // Unless it streams, Node 20 decodes Windows-1252 as Latin-1 and loses "€" and curly quotes.
      return decoder.decode(bytes.subarray(start, end), { stream: true }) + decoder.decode();
    } catch {
      return undefined;
    }
  };
}

/** With no encoding known: UTF-8, or Windows-1252 for a line in which nothing looks like UTF-8. */
export function decoderFor(encoding: string | undefined, onGuess: () => void): Decoder {
  if (encoding) return strictDecoder(encoding);
  const windows1252 = strictDecoder('windows-1252');
  return (bytes, start, end) => {
    const text = bytes.toString('utf8', start, end);
    if (!text.includes(REPLACEMENT) || isUtf8(bytes.subarray(start, end))) return text;
    if (DECODED_NON_ASCII.test(text)) return undefined;
    onGuess();
    return windows1252(bytes, start, end);
  };
}
