import { h, type VNode } from 'snabbdom';

const UNKNOWN = '–';
const GROUPED = new Intl.NumberFormat('en-US');
const SHORT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

export function whole(value: number | undefined): string {
  return value === undefined ? UNKNOWN : GROUPED.format(Math.round(value));
}

export function short(value: number): string {
  return SHORT.format(value < 10 ? Number(value.toPrecision(2)) : value);
}

export function duration(ms: number | undefined): string {
  if (ms === undefined) return UNKNOWN;
  if (ms >= 1000) return `${short(ms / 1000)} s`;
  return ms >= 1 || ms === 0 ? `${short(ms)} ms` : `${short(ms * 1000)} µs`;
}

export function section(id: string, title: string, note: string, body: VNode[], control?: VNode): VNode {
  return h(`section#${id}`, { attrs: { 'aria-label': title } }, [
    h('div.heading', [h('h2', title), h('span.dim', note), control]),
    ...body,
  ]);
}
