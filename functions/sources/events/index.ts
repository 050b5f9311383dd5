export { DynamoDBStreamSpout, type DynamoDBStreamSpoutOptions } from './dynamodb-stream-spout.js';
export { EventSpout } from './event-spout.js';
export type { EventOutcome, Lag, LagQuestion, RecordCollector, SourceRecord } from './event-spout.js';
export { EventBridgeSpout, type EventBridgeSpoutOptions } from './eventbridge-spout.js';
export { HttpSpout, type HttpSpoutOptions } from './http-spout.js';
export { KafkaSpout, type KafkaSpoutOptions } from './kafka-spout.js';
export { KinesisSpout, type KinesisSpoutOptions } from './kinesis-spout.js';
export { S3Spout, type S3SpoutOptions } from './s3-spout.js';
export { SqsSpout, type SqsSpoutOptions } from './sqs-spout.js';
