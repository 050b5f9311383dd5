// How figures and users' text are written to a terminal.

const GROUPED = new Intl.NumberFormat('en-US');
const SMALL_DOLLARS = new Intl.NumberFormat('en-US', {
  maximumSignificantDigits: 2,
  minimumSignificantDigits: 2,
});
const DOLLARS = new Intl.NumberFormat('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export function count(value: number): string {
  return GROUPED.format(value);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function dollars(value: number): string {
  return `$${(value > 0 && value < 0.1 ? SMALL_DOLLARS : DOLLARS).format(value)}`;
}

export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

export const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 } as const;

/** In the largest unit that divides it, as a flag takes it. */
export function duration(ms: number): string {
  const [unit, unitMs] = Object.entries(UNIT_MS).find(([, size]) => ms >= size && ms % size === 0) ?? [
    's',
    1000,
  ];
  return `${Math.ceil(ms / unitMs)}${unit}`;
}

/** Rounded, in the largest unit that gives a number of 2 or more. */
export function roughDuration(ms: number): string {
  const [unit, unitMs] = Object.entries(UNIT_MS).find(([, size]) => ms >= 2 * size) ?? ['s', 1000];
  return `${count(Math.round(ms / unitMs))} ${unit === 'm' ? 'min' : unit}`;
}

export function instant(ms: number): string {
  return new Date(ms).toISOString();
}

/** Equal for messages that differ only in words with a digit. */
export function withoutIds(message: string): string {
  return message.replace(/[\w-]+/g, (word) => (/\d/.test(word) ? '#' : word));
}

/** Control characters are spelt out, so that data cannot steer the terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (char) =>
    char === '\n' ? '\\n' : `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** Indented columns. A number is grouped, and its column aligned to the right. */
export function table(rows: readonly (readonly (string | number)[])[]): string {
  const widths: number[] = [];
  const numeric = new Set<number>();
  const texts = rows.map((row) =>
    row.map((cell, column) => {
      if (typeof cell === 'number') numeric.add(column);
      const text = typeof cell === 'number' ? count(cell) : printable(cell);
      widths[column] = Math.max(widths[column] ?? 0, text.length);
      return text;
    }),
  );
  const pad = (text: string, column: number): string =>
    numeric.has(column) ? text.padStart(widths[column] ?? 0) : text.padEnd(widths[column] ?? 0);
  return texts.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd()).join('\n');
}
