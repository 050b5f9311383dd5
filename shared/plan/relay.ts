// The function that reads the timer queue, as the construct deploys it and as local mode and estimates model it.

export const RELAY_MEMORY_MB = 256;
export const RELAY_TIMEOUT_MS = 10_000;
/** Of the timer queue. */
export const RELAY_VISIBILITY_MS = 3 * RELAY_TIMEOUT_MS;
