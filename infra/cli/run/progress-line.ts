const REDRAW_MS = 200;
const ERASE = '\r\x1b[K';

/** Keeps a line of progress at the foot of a terminal until the result is called. Elsewhere, does nothing. */
export function showProgress(text: () => string): () => void {
  const { stderr, stdout } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return () => undefined;
  const draw = stderr.write.bind(stderr);
  let drawn = false;
  let midLine = false;
  const erase = (): void => {
    if (drawn) draw(ERASE);
    drawn = false;
  };

  // Whatever else is written takes the line's place, and an unfinished line of it is left alone.
  const restorers = (stdout.isTTY ? [stderr, stdout] : [stderr]).map((stream) => {
    const write = stream.write.bind(stream);
    stream.write = (chunk: string | Uint8Array, ...rest: never[]): boolean => {
      erase();
      if (chunk.length > 0) midLine = chunk.at(-1) !== '\n' && chunk.at(-1) !== 10;
      return write(chunk, ...rest);
    };
    return () => (stream.write = write);
  });
  const timer = setInterval(() => {
    if (midLine) return;
    draw(ERASE + text().slice(0, (stderr.columns || 80) - 1));
    drawn = true;
  }, REDRAW_MS).unref();

  return () => {
    clearInterval(timer);
    erase();
    for (const restore of restorers) restore();
  };
}
