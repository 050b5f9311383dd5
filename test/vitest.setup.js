// Vitest holds back a passing test's `console` output, but not what it writes to stdout or stderr, as a local
// run's log does. So those writes go to vitest's console too, and are shown only with a test that fails.
for (const [stream, print] of [
  [process.stdout, console.log],
  [process.stderr, console.error],
]) {
  stream.write = (chunk, ...rest) => {
    const text = Buffer.from(chunk).toString();
    if (text !== '') print(text.replace(/\n$/, ''));
    const done = rest.at(-1);
    if (typeof done === 'function') process.nextTick(done);
    return true;
  };
}
