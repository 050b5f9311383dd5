// AWS's limits as of December 2026, from its API references and guides. The plan, the engine, the
// mocks and the construct all read them here.

const KIB = 1024;
const MIB = 1024 * KIB;

export const AWS_LIMITS = {
  sqs: {
    /** Of one message, and of one batch in all. */
    messageBytes: MIB,
    batchMessages: 10,
    /** Each started chunk of a call is billed as a request. */
    billedChunkBytes: 64 * KIB,
    delaySecs: 900,
    visibilitySecs: 12 * 3600,
    retentionSecs: 14 * 86_400,
    deduplicationSecs: 300,
    /** Of a group id or a deduplication id. */
    idLength: 128,
    nameLength: 80,
    maxReceiveCount: 1000,
  },
  lambda: {
    timeoutSecs: 900,
    /** Of a function that reads Kafka. */
    kafkaTimeoutSecs: 840,
    payloadBytes: 6 * MIB,
    environmentBytes: 4 * KIB,
    minMemoryMb: 128,
    maxMemoryMb: 10_240,
    memoryMbPerVcpu: 1769,
    batchRecords: 10_000,
    batchWindowSecs: 300,
    /** What one event source mapping asks of an empty queue. */
    idleReceivesPerMinute: 15,
    /** With any batching window, a quiet queue's batch may wait this long. */
    longPollMs: 20_000,
  },
  dynamodb: {
    itemBytes: 400 * KIB,
    partitionKeyBytes: 2 * KIB,
    sortKeyBytes: KIB,
    nestingLevels: 32,
    numberDigits: 38,
    writeUnitBytes: KIB,
    readUnitBytes: 4 * KIB,
    batchGetKeys: 100,
    batchWriteItems: 25,
    pageBytes: MIB,
  },
  s3: { keyBytes: KIB },
  cloudFormation: { resources: 500, templateBytes: 1_000_000 },
  iam: { inlinePolicyCharacters: 10_240 },
} as const;
