// Plays CloudFormation and Lambda for a synthesized stack: makes its queues, tables and bucket on the
// emulators, runs each built bundle in a process of its own, and hands it what its mappings would.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

const IDLE_POLL_MS = 100;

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

/** Resolves to a function that invokes it. As in one environment of Lambda's, invocations take turns. */
async function startFunction(aws, stack, lambda, logged) {
  const cwd = stack.codeOf(lambda);
  const env = {
    ...process.env,
    ...lambda.Environment.Variables,
    STORMLESS_QUEUE_URL_PREFIX: aws.queueUrl(stack.prefix),
  };
  const stdio = ['ignore', 'pipe', 'inherit', 'ipc'];
  const child = fork(join(import.meta.dirname, 'runtime.js'), [join(cwd, 'index.mjs')], {
    cwd,
    env,
    stdio,
    execArgv: [],
  });
  onTestFinished(() => void child.kill());
  createInterface(child.stdout).on('line', (line) =>
    logged.push({ ...JSON.parse(line), from: lambda.Description }),
  );
  await once(child, 'message');

  let turn = Promise.resolve();
  return (event) =>
    (turn = turn.then(async () => {
      child.send({ event, timeoutMs: lambda.Timeout * 1000 });
      const [{ response, error }] = await once(child, 'message');
      if (error) throw new Error(error);
      return response;
    }));
}

async function pollOnce(aws, queue, invoke) {
  const Records = (await aws.receive(queue)).map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
    messageId: MessageId,
    receiptHandle: ReceiptHandle,
    body: Body,
    attributes: Attributes,
    messageAttributes: {},
    eventSource: 'aws:sqs',
    eventSourceARN: `arn:aws:sqs:us-east-1:000000000000:${queue}`,
    awsRegion: 'us-east-1',
  }));
  if (Records.length === 0) return delay(IDLE_POLL_MS);
  const { batchItemFailures } = await invoke({ Records });
  const failed = batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
  for (const { messageId, receiptHandle } of Records) {
    if (!failed.includes(messageId)) await aws.remove(queue, receiptHandle);
  }
}

/** Fires each schedule once and runs until `isDone`. Adds each log line to `logged`. Rejects if a function throws. */
export async function runStack(aws, stack, logged, isDone) {
  await createResources(aws, stack);
  const starting = stack
    .all('Lambda::Function')
    .map(async (lambda) => [lambda.FunctionName, await startFunction(aws, stack, lambda, logged)]);
  const functions = new Map(await Promise.all(starting));
  const queueOf = (arn) =>
    stack.all('SQS::Queue').find(({ id, QueueName }) => arn === `${id}.Arn` || arn.endsWith(`:${QueueName}`))
      .QueueName;

  for (const { Target } of stack.all('Scheduler::Schedule')) {
    const body = Target.Input.replace('<aws.scheduler.scheduled-time>', new Date().toISOString());
    await aws.send(queueOf(Target.Arn), body, Target.SqsParameters?.MessageGroupId);
  }
  let stopped = false;
  onTestFinished(() => void (stopped = true));
  const pollers = stack.all('Lambda::EventSourceMapping').map(async ({ EventSourceArn, FunctionName }) => {
    while (!stopped && !isDone()) await pollOnce(aws, queueOf(EventSourceArn), functions.get(FunctionName));
  });
  await Promise.all(pollers);
}
