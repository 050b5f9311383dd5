import { printable } from '../common/text.js';
import { summaryOf, trunkOf, type Branch } from '../ui/branches.js';
import type { Trace } from '../ui/questions.js';
import type { ThrownView } from '../ui/snapshot.js';

function placesOf(thrown: ThrownView | undefined): string[] {
  if (!thrown) return [];
  const frames = thrown.frames.filter(({ inUserCode }) => inUserCode).map(({ text }) => text);
  return [
    ...frames,
    ...(thrown.cause ? [`caused by ${thrown.cause.message}`] : []),
    ...placesOf(thrown.cause),
  ];
}

function linesOf({ title, remark, reason, thrown, branches }: Branch): string[] {
  const below = [
    ...(reason ? [`! ${reason}`, ...placesOf(thrown).map((place) => `! ${place}`)] : []),
    ...branches.flatMap(linesOf),
  ];
  return [`${title} ${remark}`.trimEnd(), ...below.map((line) => `  ${line}`)];
}

export function describeTrace({ trees, note }: Trace): string {
  const parts = [
    ...(note ? [[note]] : []),
    ...trees.map((tree) => [summaryOf(tree), ...linesOf(trunkOf(tree))]),
  ];
  return parts.map((lines) => lines.map(printable).join('\n')).join('\n\n');
}
