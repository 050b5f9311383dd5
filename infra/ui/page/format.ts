import { timeText } from '../../../shared/base/time-text.js';
import { roughDuration } from '../../common/text.js';

export const UNKNOWN = '–';
const GROUPED = new Intl.NumberFormat('en-US');
const SHORT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const BYTE_UNITS = ['B', 'KB', 'MB', 'GB'];

export function whole(value: number | undefined): string {
  return value === undefined ? UNKNOWN : GROUPED.format(Math.round(value));
}

export function short(value: number): string {
  return SHORT.format(value < 10 ? Number(value.toPrecision(2)) : value);
}

export function percent(share: number | undefined): string {
  return share === undefined ? UNKNOWN : `${whole(share * 100)}%`;
}

export function duration(ms: number | undefined): string {
  if (ms === undefined) return UNKNOWN;
  if (ms >= 120_000) return roughDuration(ms);
  if (ms >= 1000) return `${short(ms / 1000)} s`;
  return ms >= 1 || ms === 0 ? `${short(ms)} ms` : `${short(ms * 1000)} µs`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${BYTE_UNITS[power]}`;
}

export function time(atMs: number | undefined): string {
  return atMs === undefined ? 'none yet' : timeText(atMs);
}
