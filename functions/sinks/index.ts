export { ConsoleBolt, type ConsoleBoltOptions } from './console-bolt.js';
export { DynamoDBBolt, type DynamoDBBoltOptions } from './dynamodb/dynamodb-bolt.js';
export { S3Bolt, type S3BoltOptions } from './s3/s3-bolt.js';
export { SqsBolt, type SqsBoltOptions } from './sqs/sqs-bolt.js';
