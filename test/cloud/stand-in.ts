// Plays CloudFormation and Lambda for a synthesized stack: makes its queues, tables and bucket on the
// emulators, runs each built bundle in a process of its own under its role's policy, and hands it what
// its mappings would.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { startGate } from './gate/gate.js';

const IDLE_POLL_MS = 150;
const LONGEST_WAIT_MS = 200_000;
/** A schedule brings the ticks of the minute after its own, so one this old has some that are due. */
const SCHEDULE_AGE_MS = 90_000;
const ARN_STEM = 'us-east-1:000000000000';

export const SECRET_ACCESS_KEY = 'not-a-real-secret-key';

async function createResources(aws, stack) {
  for (const { QueueName, FifoQueue, VisibilityTimeout = 30 } of stack.all('SQS::Queue')) {
    await aws.createQueue(QueueName, {
      VisibilityTimeout: String(VisibilityTimeout),
      ...(FifoQueue && { FifoQueue: 'true' }),
    });
  }
  for (const table of stack.all('DynamoDB::Table')) await aws.createTable(table.id.toLowerCase(), table);
  for (const { id } of stack.all('S3::Bucket')) await aws.createBucket(id.toLowerCase());
}

/** Puts in the ARN that each `Resource.Arn` has on the emulators. */
function withArns(stack, value) {
  const arns = {
    'AWS::SQS::Queue': ({ QueueName }) => `arn:aws:sqs:${ARN_STEM}:${QueueName}`,
    'AWS::DynamoDB::Table': ({ id }) => `arn:aws:dynamodb:${ARN_STEM}:table/${id.toLowerCase()}`,
    'AWS::S3::Bucket': ({ id }) => `arn:aws:s3:::${id.toLowerCase()}`,
  };
  const text = JSON.stringify(value).replace(/(\w+)\.Arn/g, (reference, id) => {
    const resource = stack.resources.find((each) => each.id === id);
    return arns[resource.type]?.(resource) ?? reference;
  });
  return JSON.parse(text);
}

/** One execution environment, started by its first invocation. Invocations take turns. */
function environmentOf(stack, lambda, endpoint, logged) {
  const cwd = stack.codeOf(lambda);
  const env = {
    ...process.env,
    ...lambda.Environment?.Variables,
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_DYNAMODB: endpoint,
    AWS_ACCESS_KEY_ID: lambda.FunctionName,
    AWS_SECRET_ACCESS_KEY: SECRET_ACCESS_KEY,
  };
  let child;
  let turn = Promise.resolve();

  async function start() {
    const options = { cwd, env, stdio: ['ignore', 'pipe', 'pipe', 'ipc'], execArgv: [] };
    child = fork(join(import.meta.dirname, 'runtime.js'), [join(cwd, 'index.mjs')], options);
    const from = lambda.Description;
    createInterface(child.stdout).on('line', (line) => logged.push({ ...JSON.parse(line), from }));
    createInterface(child.stderr).on('line', (message) => logged.push({ level: 'ERROR', message, from }));
    await once(child, 'message');
  }
  async function run(event) {
    if (!child) await start();
    child.send({ event, timeoutMs: lambda.Timeout * 1000 });
    return (await once(child, 'message'))[0];
  }
  function stop() {
    child?.kill();
    child = undefined;
  }
  return {
    invoke: (event) => (turn = turn.then(() => run(event))),
    recycle: () => (turn = turn.then(stop)),
    stop,
  };
}

/** After an invocation that throws, its messages come again, as on AWS. */
async function pollOnce(aws, eventSourceARN, environment, thrown) {
  const queue = eventSourceARN.split(':').at(-1);
  const Records = (await aws.receive(queue)).map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
    messageId: MessageId,
    receiptHandle: ReceiptHandle,
    body: Body,
    attributes: Attributes,
    messageAttributes: {},
    eventSource: 'aws:sqs',
    eventSourceARN,
    awsRegion: 'us-east-1',
  }));
  if (Records.length === 0) return delay(IDLE_POLL_MS);
  const { response, error } = await environment.invoke({ Records });
  if (error) return thrown.push(error);
  const failed = response.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
  for (const { messageId, receiptHandle } of Records) {
    if (!failed.includes(messageId)) await aws.remove(queue, receiptHandle);
  }
}

/** Nothing runs until `start`, which fires each schedule once. Always end with `stop`. */
export async function standIn(aws, stack) {
  await createResources(aws, stack);
  const functions = stack.all('Lambda::Function');
  const byName = (make) => new Map(functions.map((lambda) => [lambda.FunctionName, make(lambda)]));
  const policies = byName(({ Role }) => withArns(stack, stack.statementsOf(Role)));
  const gate = await startGate(aws, (caller) => policies.get(caller));
  const logged = [];
  const thrown = [];
  const environments = byName((lambda) => environmentOf(stack, lambda, gate.endpoint, logged));
  const mappings = withArns(stack, stack.all('Lambda::EventSourceMapping'));
  let stopped = false;

  async function poll({ EventSourceArn, FunctionName }) {
    while (!stopped) await pollOnce(aws, EventSourceArn, environments.get(FunctionName), thrown);
  }

  return {
    ...{ gate, policies, mappings, logged },
    environmentOf: (id) => environments.get(stack.functionOf(id).FunctionName),
    total: (component, metric) =>
      logged.reduce((sum, line) => sum + (line.Component === component ? (line[metric] ?? 0) : 0), 0),
    async start() {
      const at = new Date(Date.now() - SCHEDULE_AGE_MS).toISOString();
      for (const { Target } of withArns(stack, stack.all('Scheduler::Schedule'))) {
        const body = Target.Input.replace('<aws.scheduler.scheduled-time>', at);
        await aws.send(Target.Arn.split(':').at(-1), body, Target.SqsParameters?.MessageGroupId);
      }
      for (const mapping of mappings) poll(mapping).catch((error) => thrown.push(error.stack));
    },
    /** Resolves to the first truthy answer. Gives up at once when the gate has denied a request. */
    async until(ask) {
      for (const endMs = Date.now() + LONGEST_WAIT_MS; Date.now() < endMs && gate.denied.length === 0;) {
        const answer = await ask();
        if (answer) return answer;
        await delay(IDLE_POLL_MS);
      }
      const errors = logged.filter(({ level }) => level === 'ERROR').map(({ message }) => message);
      throw new Error([`Gave up on ${ask}`, ...new Set([...gate.denied, ...thrown, ...errors])].join('\n'));
    },
    stop() {
      stopped = true;
      for (const environment of environments.values()) environment.stop();
      gate.stop();
    },
  };
}
