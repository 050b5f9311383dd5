import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { AccountPrincipal, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import { SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { resource, TopologyBuilder } from 'stormless';
import { SqsBolt } from 'stormless/connectors';
import { expect, test } from 'vitest';
import { locationVariable } from '../../../functions/client/location.js';
import { componentKey } from '../../../shared/plan/names.js';
import { basic, counter, forward, range, stateful } from '../../functions/engine/parts.js';
import { newStack, synthesize } from './synth.js';
import { addWithoutCode } from './without-code.js';

const OUT_ARN = 'arn:aws:sqs:us-east-1:000000000000:out';

/** Resolves to what the spout's role is allowed, and to the stack. `adjust` gets the construct before the synth. */
async function grantsOfSpout({ inline = true, propsOf = () => ({}), adjust = () => {} } = {}) {
  const builder = new TopologyBuilder();
  builder.setBolt('check', forward).shuffleGrouping(builder.setSpout('in', counter(1)));
  builder
    .setBolt(
      'count',
      basic(() => {}, stateful),
    )
    .shuffleGrouping('check');
  builder.setBolt('sink', () => new SqsBolt({ queue: resource('out') })).shuffleGrouping('count');
  const stack = newStack();
  const topology = await addWithoutCode(stack, 'Words', {
    entry: builder.createTopology(),
    conf: inline ? { 'stormless.inline': true } : {},
    resources: { out: Queue.fromQueueArn(stack, 'Out', OUT_ARN) },
    ...propsOf(stack),
  });
  adjust(topology, stack);
  const made = synthesize(stack);
  const spout = made.functionOf('in');
  return {
    grants: made.grantsOf(spout.Role).join('\n'),
    variables: spout.Environment.Variables,
    stack,
    made,
  };
}

test("a host gets its guests' state, resources and grants, and they keep their functions", async () => {
  const adjust = (topology, stack) =>
    new Queue(stack, 'Extra').grantSendMessages(topology.component('check'));
  const wanted = [`state/${componentKey('count')}/*`, `sqs:SendMessage ${OUT_ARN}`, 'sqs:SendMessage Extra'];
  const [on, off] = [await grantsOfSpout({ adjust }), await grantsOfSpout({ adjust, inline: false })];
  expect(wanted.filter((grant) => on.grants.includes(grant))).toEqual(wanted);
  expect(wanted.filter((grant) => off.grants.includes(grant))).toEqual([]);
  expect(on.variables.STORMLESS_RESOURCES).toContain('"out"');
  expect(on.made.grantsOf(on.made.functionOf('check').Role).join()).toContain('sqs:SendMessage Extra');
});

test("a resource's own policy names both roles", async () => {
  const adjust = (topology, stack) =>
    new Role(stack, 'Trusting', {
      assumedBy: new AccountPrincipal('000000000000'),
    }).assumeRolePolicy.addStatements(
      new PolicyStatement({
        actions: ['sts:AssumeRole'],
        principals: [topology.component('check').grantPrincipal],
      }),
    );
  const { made } = await grantsOfSpout({ adjust });
  const policy = JSON.stringify(made.all('IAM::Role').find(({ id }) => id.startsWith('Trusting')));
  for (const id of ['in', 'check']) expect(policy).toContain(made.functionOf(id).Role);
});

test.each([
  ['a variable', () => ({ environment: { URL: 'x' } })],
  ['a network', (stack) => ({ vpc: new Vpc(stack, 'Vpc') })],
  ['a reservation', () => ({ reservedConcurrency: 2 })],
  ['more memory', () => ({ memorySize: 2048 })],
])('a bolt with %s of its own is not inline, nor are those below it', async (_, settingsIn) => {
  const { grants, stack } = await grantsOfSpout({
    propsOf: (scope) => ({ components: { count: settingsIn(scope) } }),
  });
  expect(grants).not.toMatch(new RegExp(`${componentKey('count')}/|${OUT_ARN}`));
  Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp('"count" will not run inline'));
});

test('settings that all components share keep none apart, but for a network with no security group', async () => {
  const grantsWith = async (hasGroup) => {
    const propsOf = (stack) => {
      const vpc = new Vpc(stack, 'Vpc');
      const securityGroups = hasGroup ? [new SecurityGroup(stack, 'Group', { vpc })] : undefined;
      return { defaults: { environment: { URL: 'x' }, memorySize: 2048, vpc, securityGroups } };
    };
    return (await grantsOfSpout({ propsOf })).grants;
  };
  expect(await grantsWith(true)).toContain(OUT_ARN);
  expect(await grantsWith(false)).not.toContain(OUT_ARN);
});

test("a host whose guests' resources would not fit its environment is refused", async () => {
  const stack = newStack();
  const builder = new TopologyBuilder();
  builder.setSpout('in', counter(1));
  const names = range(40).map((n) => `out${n}`);
  for (const name of names)
    builder
      .setBolt(name, () => new SqsBolt({ queue: resource(name) }))
      .shuffleGrouping('in')
      .inline();
  const resources = Object.fromEntries(names.map((name) => [name, new Queue(stack, name)]));
  await expect(
    addWithoutCode(stack, 'Words', { entry: builder.createTopology(), resources }),
  ).rejects.toThrow(/environment of "in".*inline bolts/);
});

test("a variable that is added to a guest's function alone is refused", async () => {
  const adjust = (topology) => topology.component('check').function.addEnvironment('URL', 'x');
  await expect(grantsOfSpout({ adjust })).rejects.toThrow(
    '"check" may run inline in "in", which lacks its variable URL',
  );
});

test('a guest that may read state tells its host where that is', async () => {
  const adjust = (topology) => topology.component('count').grantReadState(topology.component('check'));
  const { variables } = await grantsOfSpout({ adjust });
  expect(Object.keys(variables)).toContain(locationVariable('count'));
});
