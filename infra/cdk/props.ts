import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { ISecurityGroup, ISubnet, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type {
  Architecture,
  Function as LambdaFunction,
  FunctionUrl,
  IFunction,
  ILayerVersion,
  Runtime,
} from 'aws-cdk-lib/aws-lambda';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Config } from '../../shared/model/context.js';
import type { BundlingOptions } from '../bundle/bundle-function.js';

export type BoundResource =
  ITable | IQueue | IBucket | IStream | IEventBus | KafkaCluster | IFunction | ISecret;

interface Credentials {
  /** On MSK, leave it out for IAM authentication or none. */
  readonly secret?: ISecret;
  /** What the secret holds. `SASL_SCRAM_512_AUTH` by default. */
  readonly authentication?:
    'SASL_SCRAM_512_AUTH' | 'SASL_SCRAM_256_AUTH' | 'BASIC_AUTH' | 'CLIENT_CERTIFICATE_TLS_AUTH';
}

export interface MskCluster extends Credentials {
  readonly clusterArn: string;
}

export interface SelfManagedCluster extends Credentials {
  /** Each as `host:port`. */
  readonly bootstrapServers: readonly string[];
  /** For brokers whose certificate no public authority has signed. */
  readonly rootCertificate?: ISecret;
  /** For brokers in a VPC. */
  readonly network?: { readonly subnets: readonly ISubnet[]; readonly securityGroup: ISecurityGroup };
}

/** What a `KafkaSpout`'s `cluster` is bound to. */
export type KafkaCluster = MskCluster | SelfManagedCluster;

/** The module that a `Topology` deploys, and how. */
export interface TopologyProps {
  /** The module whose default export is the topology. A relative path starts at the working directory. */
  readonly entry: string;
  /** Beats the module's configuration. Values of your own keys may hold tokens, such as a table's name. */
  readonly conf?: Config;
  /** What each name stands for that the topology gives to `resource` or in `declareResources`. */
  readonly resources?: Readonly<Record<string, BoundResource>>;
  /** For every component. */
  readonly defaults?: ComponentProps;
  /** By component id. Each setting beats the one in `defaults`, and environments are merged. */
  readonly components?: Readonly<Record<string, OwnComponentProps>>;
  /** Node.js 24 by default. A later release may move on, as AWS retires runtimes. */
  readonly runtime?: Runtime;
  /** arm64 by default. */
  readonly architecture?: Architecture;
  /** One month by default. */
  readonly logRetention?: RetentionDays;
  /** Encrypts the queues, tables and bucket. By default each service's own key does, at no charge. */
  readonly encryptionKey?: IKey;
  /** Keys that `encryptionKey` has been before. What was stored under one can be read only while it is listed. */
  readonly formerEncryptionKeys?: readonly IKey[];
  /** What becomes of the state table and the bucket when the stack is deleted. They stay by default. */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Ids of deployed components whose state, or a spout's retries, this deployment may leave behind.
   * Otherwise it is refused if it removes, renames or makes stateless such a component. Nothing is deleted.
   */
  readonly abandonState?: readonly string[];
  /**
   * Alarms on dead letters, a bolt's backlog, a state that is nearly full, and a source that is further behind than
   * `sourceLag`, 15 minutes by default. True by default.
   */
  readonly alarms?: boolean | { readonly sourceLag?: Duration };
  /** False by default. */
  readonly dashboard?: boolean;
}

/** Settings of a component's Lambda function. */
export interface ComponentProps {
  /** In MB. By default, what the component's configuration says. */
  readonly memorySize?: number;
  /** By default it follows from the message timeout. */
  readonly timeout?: Duration;
  readonly environment?: Readonly<Record<string, string>>;
  /** The subnets need a route to SQS, DynamoDB and S3. */
  readonly vpc?: IVpc;
  readonly vpcSubnets?: SubnetSelection;
  readonly securityGroups?: ISecurityGroup[];
  readonly layers?: ILayerVersion[];
  readonly bundling?: BundlingOptions;
  /**
   * None by default, since a new account has none to give. It is the only cap on an `HttpSpout`.
   * A stateful bolt's is shared out among its executors.
   */
  readonly reservedConcurrency?: number;
}

/** What can be set for one component. */
export interface OwnComponentProps extends ComponentProps {
  /** Beats the module's count. For a spout on an event source, it is how many invocations run at once. */
  readonly tasks?: number;
}

/** A deployed spout or bolt. Grant it access as you would a function. */
export interface TopologyComponent extends IGrantable {
  /** For a stateful bolt with several tasks, the first of its executors. The others share its role and copy its settings. */
  readonly function: LambdaFunction;
  /** `function` and then the other executors, for Lambda's own metrics. */
  readonly functions: readonly IFunction[];
  /** An `HttpSpout`'s. Its `grantInvokeUrl` lets a caller send. */
  readonly functionUrl: FunctionUrl | undefined;
  /** The `location` for a `stateClient` that is not in a Lambda function. Throws if the component has no state. */
  readonly stateLocation: string;
  /** Lets a `stateClient` read this component's state and nothing else. A Lambda function is also told where it is. */
  grantReadState(grantee: IGrantable): Grant;
  /** Tuples emitted, as a sum. */
  metricEmitted(options?: MetricOptions): Metric;
  metricAcked(options?: MetricOptions): Metric;
  metricFailed(options?: MetricOptions): Metric;
  /** Average milliseconds: a spout's from emit to ack, a bolt's in `execute`. */
  metricLatency(options?: MetricOptions): Metric;
  /** In milliseconds: the longest that a message had waited for a bolt, or how far a spout is behind its source. */
  metricBacklog(options?: MetricOptions): Metric;
  /** How many milliseconds the watermark was behind the clock, whenever a window or an event timer may have been due. */
  metricWatermarkLag(options?: MetricOptions): Metric;
  /** The percentage of its state's limit that the fullest task has used. */
  metricStateShare(options?: MetricOptions): Metric;
  /** What the component reports with `context.metric(name, value)`, as a sum. */
  metric(name: string, options?: MetricOptions): Metric;
}
