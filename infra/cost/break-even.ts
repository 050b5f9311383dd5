// Batches fill as the rate rises, so the bill is far from proportional to it, and one trial cannot say
// where it crosses a price. This steps by tens until it has a trial on each side, and then narrows in.
import { RATES, type Trial } from './trial.js';

const STEP = 10;

type Point = Pick<Trial, 'rate' | 'handledRate' | 'dollarsPerMonth' | 'keptUp'>;
/** Undefined if there can be no trial at that rate. */
type Measure = (rate: number) => Promise<Point | undefined>;

export interface BreakEven {
  /** 0 if the cluster is cheaper at any rate. */
  readonly rate: number;
  /** No trial got that far, so the last one's cost for each record was taken to hold. */
  readonly extrapolated: boolean;
}

/** On the straight line through both, with rate and bill on logarithmic scales. */
function crossing(below: Point, above: Point, price: number): number {
  const share =
    Math.log(price / below.dollarsPerMonth) / Math.log(above.dollarsPerMonth / below.dollarsPerMonth);
  return below.handledRate * (above.handledRate / below.handledRate) ** share;
}

/** Undefined if the bill is nothing, or if no record got through. */
export async function findBreakEven(
  first: Point,
  idleDollars: number,
  price: number,
  measure: Measure,
): Promise<BreakEven | undefined> {
  if (idleDollars >= price) return { rate: 0, extrapolated: false };
  const isBelow = ({ dollarsPerMonth }: Point): boolean => dollarsPerMonth < price;
  const rising = isBelow(first);
  let leastRate = 0;
  for (let last = first; last.handledRate > 0 && last.dollarsPerMonth > 0;) {
    if (rising) leastRate = Math.max(leastRate, last.handledRate);
    const rate = rising ? Math.min(last.rate * STEP, RATES.most) : Math.max(last.rate / STEP, RATES.least);
    const next = rate === last.rate || (rising && !last.keptUp) ? undefined : await measure(rate);
    if (!next) {
      // An overloaded trial may have handled less than an earlier one, which was still the cheaper.
      const proportional = (last.handledRate * price) / last.dollarsPerMonth;
      return { rate: Math.max(proportional, leastRate), extrapolated: true };
    }
    if (isBelow(next) !== rising && next.handledRate > 0) {
      const [below, above] = rising ? [last, next] : [next, last];
      const middle = (await measure(crossing(below, above, price))) ?? below;
      const found = isBelow(middle) ? crossing(middle, above, price) : crossing(below, middle, price);
      return { rate: found, extrapolated: false };
    }
    last = next;
  }
  return undefined;
}
