// Users' values and errors, as text of bounded length.
import { sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import type { DecodedDeadLetter } from '../../functions/emit/dead-letters.js';
import type { DeadLetterView, Frame } from './snapshot.js';

export const DEAD_LETTERS_SHOWN = 20;
const MAX_VALUES_LENGTH = 300;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_FRAMES = 20;
const PACKAGE_ROOT = new URL('../../', import.meta.url);
const ENGINE_FOLDERS = ['shared/', 'functions/', 'infra/']
  .map((folder) => new URL(folder, PACKAGE_ROOT))
  .flatMap((url) => [url.href, fileURLToPath(url)]);

/** The result is a copy, because a slice would keep all of a long text alive. */
export function clip(text: string, maxLength: number = MAX_MESSAGE_LENGTH): string {
  return text.length > maxLength ? `${structuredClone(text.slice(0, maxLength))}…` : text;
}

export function valuesText(values: object): string {
  const limits = { depth: 3, maxArrayLength: 20, maxStringLength: MAX_VALUES_LENGTH };
  return clip(inspect(values, { ...limits, breakLength: Infinity, compact: true }), MAX_VALUES_LENGTH);
}

export function deadLetterView({ component, values, reason }: DecodedDeadLetter): DeadLetterView {
  return { component, reason, values: valuesText(values) };
}

export function errorText(error: unknown): string {
  return clip(error instanceof Error ? `${error.name}: ${error.message}` : inspect(error));
}

function isUsers(frame: string): boolean {
  if (!/:\d+:\d+\)?$/.test(frame) || /[ (]node:|node_modules|\/var\/runtime\//.test(frame)) return false;
  return !ENGINE_FOLDERS.some((folder) => frame.includes(folder));
}

export function framesOf(stack: string | undefined): Frame[] {
  return (stack ?? '')
    .split('\n')
    .filter((line) => /^\s+at /.test(line))
    .slice(0, MAX_FRAMES)
    .map((line) => ({
      text: clip(line.trim().replace(`(${process.cwd()}${sep}`, '(')),
      inUserCode: isUsers(line),
    }));
}
