// The data of a scenario: what each source's producer writes, and when.
const FIRST_TIMESTAMP_MS = Date.UTC(2029, 0, 1);
const DAY_MS = 86_400_000;
const CLUSTER_PERIOD_MS = 10_000;
const PADDING = 'x'.repeat(500);
const KEYS = ['a', 'b', 'e'];

export const FIELDS = ['id', 'key', 'at', 'text'];
/** A source's timestamps come in clusters of this many, at most 4 s wide and at least 6 s apart. */
export const CLUSTER_RECORDS = 2;
/** About what a padded record takes in a state. */
export const PADDED_RECORD_BYTES = 650;

/**
 * Each source's timestamps rise, and no two records share one. Bursts lie a day apart in event time, because event
 * time follows the clock while the inputs are idle, and must not overtake the next burst.
 */
function timestampOf(dice, burstIndex, place, sourceIndex) {
  const clusterMs = Math.floor(place / CLUSTER_RECORDS) * CLUSTER_PERIOD_MS;
  const offsetSecs = place % CLUSTER_RECORDS === 0 ? dice.between(0, 1) : dice.between(2, 4);
  return FIRST_TIMESTAMP_MS + burstIndex * DAY_MS + clusterMs + offsetSecs * 1000 + sourceIndex;
}

/** In the order of writing for each source. `values` is what becomes the tuple. */
export function drawRecords(dice, { sources, bursts, maxBytes }) {
  const records = [];
  for (const [sourceIndex, source] of sources.entries()) {
    for (const [burstIndex, burst] of bursts.entries()) {
      for (let place = 0; place < burst.records; place++) {
        const id = records.length;
        const at = timestampOf(dice, burstIndex, place, sourceIndex);
        records.push({
          source: source.id,
          writtenAtSecs: burst.atSecs,
          repeated: dice.chance(source.repeatRate ?? 0),
          // Text that ends in a number would count upward.
          messageId: source.ids === 'random' ? `${id}-${dice.next()}-x` : id,
          values: { id, key: KEYS[dice.between(0, KEYS.length - 1)], at, text: maxBytes ? PADDING : '' },
        });
      }
    }
  }
  return records;
}
