import { h, type VNode } from 'snabbdom';
import { roughDuration } from '../../common/text.js';

const WIDTH = 100;
const HEIGHT = 20;

/** A line from zero to its own peak, with a gap where nothing is known. */
export function chartOf(
  name: string,
  values: readonly (number | null)[],
  stepMs: number,
  format: (value: number) => string,
): { drawing: VNode; caption: string } {
  const peak = Math.max(0, ...values.map((value) => value ?? 0));
  const line = values.map((value, at) => {
    if (value === null) return '';
    const point = `${((WIDTH * at) / Math.max(values.length - 1, 1)).toFixed(1)},${(HEIGHT * (1 - value / (peak || 1))).toFixed(1)}`;
    // With a round cap, a line of no length draws a lone point.
    return (values[at - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const caption = `${name} over the last ${roughDuration(values.length * stepMs)}, at most ${format(peak)}`;
  const attrs = {
    viewBox: `0 -1 ${WIDTH} ${HEIGHT + 2}`,
    preserveAspectRatio: 'none',
    role: 'img',
    class: 'chart',
  };
  return {
    caption,
    drawing: h('svg', { attrs }, [h('title', caption), h('path', { attrs: { d: line.join('') } })]),
  };
}
