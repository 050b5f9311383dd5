// The operator's clients. Each is loaded by its first request, retries by itself and explains its failures.
import type { CloudFormation } from '@aws-sdk/client-cloudformation';
import type { CloudWatch } from '@aws-sdk/client-cloudwatch';
import type { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import type { DynamoDB } from '@aws-sdk/client-dynamodb';
import type { Lambda } from '@aws-sdk/client-lambda';
import type { S3 } from '@aws-sdk/client-s3';
import type { SQS } from '@aws-sdk/client-sqs';
import { once } from '../../shared/base/once.js';
import { explain } from './errors.js';

/** Each falls back on the `AWS_*` variables and the shared config files. */
export interface AwsOptions {
  readonly profile?: string;
  readonly region?: string;
}

export interface Aws {
  cloudFormation(): Promise<CloudFormation>;
  cloudWatch(): Promise<CloudWatch>;
  dynamoDB(): Promise<DynamoDB>;
  lambda(): Promise<Lambda>;
  logs(): Promise<CloudWatchLogs>;
  s3(): Promise<S3>;
  sqs(): Promise<SQS>;
}

/** Enough to outlast the throttling of Lambda's and Logs' control calls. */
const MAX_ATTEMPTS = 5;
const TIME_LIMITS = { connectionTimeout: 5000, socketTimeout: 30_000 };

export function connect({ profile, region }: AwsOptions = {}): Aws {
  const { env } = process;
  // The clients are pinned, so what later releases will need is no news for the user.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const config = {
    profile,
    // The AWS CLI and the CDK read AWS_DEFAULT_REGION, and the SDK does not.
    region: region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined),
    maxAttempts: MAX_ATTEMPTS,
    requestHandler: TIME_LIMITS,
  };
  const client = <T>(service: string, make: () => Promise<T>): (() => Promise<T>) =>
    once(async () => explaining(await make(), service, profile ?? env.AWS_PROFILE));
  return {
    cloudFormation: client('cloudformation', async () => {
      return new (await import('@aws-sdk/client-cloudformation')).CloudFormation(config);
    }),
    cloudWatch: client('cloudwatch', async () => {
      return new (await import('@aws-sdk/client-cloudwatch')).CloudWatch(config);
    }),
    dynamoDB: client('dynamodb', async () => new (await import('@aws-sdk/client-dynamodb')).DynamoDB(config)),
    lambda: client('lambda', async () => new (await import('@aws-sdk/client-lambda')).Lambda(config)),
    logs: client('logs', async () => {
      return new (await import('@aws-sdk/client-cloudwatch-logs')).CloudWatchLogs(config);
    }),
    s3: client('s3', async () => {
      // A custom endpoint seldom has a host name for each bucket.
      const forcePathStyle = Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL);
      return new (await import('@aws-sdk/client-s3')).S3({ ...config, forcePathStyle });
    }),
    sqs: client('sqs', async () => {
      return new (await import('@aws-sdk/client-sqs')).SQS({ ...config, useQueueUrlAsEndpoint: false });
    }),
  };
}

function explaining<T>(client: T, service: string, profile: string | undefined): T {
  // Every client has the same stack, though each gives it a type of its own.
  (client as SQS).middlewareStack.add(
    (next, { commandName = '' }) =>
      (request) =>
        next(request).catch((error: unknown) => {
          throw explain(error, `${service}:${commandName.replace(/(Batch)?Command$/, '')}`, profile);
        }),
    { step: 'initialize', priority: 'high' },
  );
  return client;
}
