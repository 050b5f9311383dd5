// An account on loopback for each test, topologies put into it with no functions, and the command line.
import { setTimeout as delay } from 'node:timers/promises';
import { afterEach, beforeEach, vi } from 'vitest';
import { CloudWatchMonitor } from '../../../functions/aws/cloudwatch-monitor.js';
import { awsBlobs, awsQueues } from '../../../functions/aws/services.js';
import { sendDeadLetters } from '../../../functions/emit/dead-letters.js';
import { encodeChanges, LOG_VERSION, noChanges } from '../../../functions/log/changes.js';
import { deltaOf } from '../../../functions/log/keyspace.js';
import { MANIFEST_DESCRIPTION, MANIFEST_VERSION } from '../../../infra/cdk/manifest-format.js';
import { dispatch } from '../../../infra/cli/dispatch.js';
import { queuesOf } from '../../../infra/common/plan-queries.js';
import { connect } from '../../../infra/operate/aws.js';
import { operatorTable } from '../../../infra/operate/stores.js';
import { componentKey, DEAD_LETTER_QUEUE, logPartition, TIMER_QUEUE } from '../../../shared/plan/names.js';
import { mapKeyOf } from '../../../shared/wire/keys.js';
import { Emission } from '../../../shared/wire/emission.js';
import { freeze } from '../../../shared/wire/values.js';
import { startEmulators } from '../../cloud/emulators.js';
import { Keeper, planOf } from '../../shared/plan/components.js';
import { startControlPlane } from './control-plane.js';

const KEYS = {
  KeySchema: [
    { AttributeName: 'pk', KeyType: 'HASH' },
    { AttributeName: 'sk', KeyType: 'RANGE' },
  ],
  AttributeDefinitions: [
    { AttributeName: 'pk', AttributeType: 'S' },
    { AttributeName: 'sk', AttributeType: 'N' },
  ],
};

export let aws;
export let plane;

beforeEach(async () => {
  aws = await startEmulators();
  plane = await startControlPlane();
});

afterEach(() => {
  plane.stop();
  return aws.stop();
});

/** Runs the command in this process. `output` grows while it runs. An error is given, not thrown. */
export async function stormless(line, output = { stdout: '', stderr: '' }) {
  const spies = ['stdout', 'stderr'].map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((output[name] += text))),
  );
  const outcome = await dispatch(Array.isArray(line) ? line : line.split(' ')).then(
    (code) => ({ code }),
    (error) => ({ error: error.message }),
  );
  for (const spy of spies) spy.mockRestore();
  return { ...outcome, ...output };
}

export const jsonOf = async (line) => JSON.parse((await stormless(`${line} --json`)).stdout);

export async function until(ask) {
  while (!(await ask())) await delay(50);
}

export const counting = (builder) => builder.setBolt('count', Keeper, 2).fieldsGrouping('words', ['word']);

export async function publish(StackName, manifest, plan, Resources) {
  await aws.createBucket(manifest.planBucket);
  await aws.putObject(
    manifest.planBucket,
    manifest.planKey,
    JSON.stringify({ version: MANIFEST_VERSION, plan }),
  );
  const fresh = { StackName, StackStatus: 'CREATE_COMPLETE', Outputs: [], template: { Resources: {} } };
  const stack = plane.stacks.find((each) => each.StackName === StackName) ?? fresh;
  if (stack === fresh) plane.stacks.push(stack);
  stack.Outputs.push({ Description: MANIFEST_DESCRIPTION, OutputValue: JSON.stringify(manifest) });
  Object.assign(stack.template.Resources, Resources);
  return stack;
}

/** The spout "words" and whatever `wire` adds, or else a whole plan. Nothing reads its queues. */
export async function deployed(name = 'shop', wire = counting, stackName = `${name}-stack`) {
  const plan = wire.components ? wire : planOf(wire, { 'topology.name': name });
  const id = `${stackName}-${name}`;
  const prefix = `${id}-`;
  const storage = { stateTable: id, bucket: id, planBucket: `${id}-assets`, planKey: 'plan.json' };
  for (const queue of [DEAD_LETTER_QUEUE, TIMER_QUEUE, ...plan.components.flatMap(queuesOf)])
    await aws.createQueue(prefix + queue, queue.endsWith('.fifo') ? { FifoQueue: 'true' } : {});
  await aws.createTable(id, KEYS);
  await aws.createBucket(id);
  const at = (path) => ({ 'aws:cdk:path': `${stackName}/${name}/${path}/Resource` });
  const stack = await publish(stackName, { version: MANIFEST_VERSION, name, prefix, ...storage }, plan, {
    [`${name}Letters`]: {
      Properties: { QueueName: prefix + DEAD_LETTER_QUEUE },
      Metadata: at('Queues/DeadLetters'),
    },
    [`${name}State`]: { DeletionPolicy: 'Retain', Metadata: at('Storage/State') },
  });
  const state = operatorTable(connect(), id);
  const ports = { queues: awsQueues(aws.queueUrl(prefix)), blobs: awsBlobs(id) };
  const functionOf = (component) => prefix + componentKey(component);
  const log = (component, message, timestamp = Date.now()) =>
    plane.logEvents.push({ group: `/aws/lambda/${functionOf(component)}`, message, timestamp });

  return {
    ...{ id, prefix, plan, stack, state, functionOf, log },
    send: (queue, body = 'x', group = 'task') =>
      aws.send(prefix + queue, body, queue.endsWith('.fifo') ? group : undefined),
    /** Empties a queue, and resolves to its bodies. */
    async take(queue) {
      const bodies = [];
      for (let messages; (messages = await aws.receive(prefix + queue)).length > 0;) {
        for (const { ReceiptHandle } of messages) await aws.remove(prefix + queue, ReceiptHandle);
        bodies.push(...messages.map(({ Body }) => Body));
      }
      return bodies;
    },
    monitorOf: (component, atMs = Date.now()) =>
      new CloudWatchMonitor({
        topology: id,
        isDebugged: () => true,
        now: () => atMs,
        write: (line) => log(component, line, atMs),
      }),
    bury(
      word,
      {
        component = 'words',
        taskIndex = 0,
        stream = 'default',
        reason = 'No good.',
        ageMs = 0,
        redrives = 0,
      } = {},
    ) {
      const invocation = {
        ports,
        origin: 'o',
        task: { component, taskIndex },
        now: () => Date.now() - ageMs,
        activity: {},
        environment: { component: { settings: {} }, ports: { monitor: {} } },
      };
      const emission = new Emission({ id: stream, fields: ['word'] }, [freeze(word)], true, 1, undefined);
      return sendDeadLetters(invocation, [{ emission, reason, redrives }]);
    },
    commit(component, taskIndex, sort, entries, open = 0) {
      const values = deltaOf(entries.map(([key, value]) => ({ key: mapKeyOf(key), value: freeze(value) })));
      const data = encodeChanges('log-entry', { ...noChanges({}), values });
      const set = { v: LOG_VERSION, writer: 'w', base: 0, settled: '0', open, data };
      return state.update({ partition: logPartition(component, taskIndex), sort }, { set });
    },
    map(component, EventSourceArn) {
      const mapping = {
        UUID: `m${plane.mappings.length}`,
        FunctionName: functionOf(component),
        FunctionArn: `arn:aws:lambda:us-east-1:000000000000:function:${functionOf(component)}`,
        EventSourceArn,
        State: 'Enabled',
      };
      plane.mappings.push(mapping);
      return mapping;
    },
  };
}
