// The bill against the rate, as an SVG with logarithmic axes.
import { figure } from './report.js';

/** By the name of each line. */
export type Curves = Record<string, [rate: number, dollarsPerMonth: number][]>;

const [WIDTH, HEIGHT] = [760, 420];
const PLOT = { left: 78, right: 590, top: 20, bottom: 370 };
/** Told apart by those who confuse red and green. */
const COLOURS = ['#0072b2', '#56b4e9', '#d55e00', '#e69f00', '#009e73', '#666666', '#cc79a7'];
const LABEL_GAP = 15;

/** The powers of ten around some values, and where a value falls between two pixels. */
function scaleOf(values: number[], from: number, to: number) {
  const [least, most] = [
    Math.floor(Math.log10(Math.min(...values))),
    Math.ceil(Math.log10(Math.max(...values))),
  ];
  return {
    ticks: Array.from({ length: most - least + 1 }, (_, step) => 10 ** (least + step)),
    at: (value: number) => Math.round(from + ((to - from) * (Math.log10(value) - least)) / (most - least)),
  };
}

export function chartOf(curves: Curves): string {
  const { left, right, top, bottom } = PLOT;
  const points = Object.values(curves).flat();
  const x = scaleOf(
    points.map(([rate]) => rate),
    left,
    right,
  );
  const y = scaleOf(
    points.map(([, dollars]) => dollars),
    bottom,
    top,
  );
  const text = (atX: number, atY: number, words: string, attributes: string) =>
    `<text x="${atX}" y="${atY}" ${attributes}>${words}</text>`;
  const grid = [
    ...x.ticks.flatMap((rate) => [
      `<path d="M${x.at(rate)} ${top}V${bottom}" stroke="#ddd"/>`,
      text(x.at(rate), bottom + 18, figure(rate), 'text-anchor="middle"'),
    ]),
    ...y.ticks.flatMap((dollars) => [
      `<path d="M${left} ${y.at(dollars)}H${right}" stroke="#ddd"/>`,
      text(left - 8, y.at(dollars) + 4, `$${figure(dollars)}`, 'text-anchor="end"'),
    ]),
  ];
  let labelY = -Infinity;
  const lines = Object.entries(curves)
    .map(([name, own], index) => ({ name, own, colour: COLOURS[index], endY: y.at(own.at(-1)![1]) }))
    .sort((upper, lower) => upper.endY - lower.endY)
    .flatMap(({ name, own, colour, endY }) => {
      labelY = Math.max(endY + 4, labelY + LABEL_GAP);
      const path = own.map(([rate, dollars]) => `${x.at(rate)},${y.at(dollars)}`).join(' ');
      const width = name.startsWith('Stormless') ? 3.5 : 1.5;
      return [
        `<polyline points="${path}" fill="none" stroke="${colour}" stroke-width="${width}"/>`,
        text(right + 8, labelY, name, `fill="${colour}"`),
      ];
    });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    '<title>The monthly bill against records a second</title>',
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    ...grid,
    text(
      (left + right) / 2,
      HEIGHT - 10,
      'Records a second, against the bill for a month',
      'text-anchor="middle"',
    ),
    ...lines,
    '</svg>\n',
  ].join('\n');
}
