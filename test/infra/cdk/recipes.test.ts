import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FOLDER, recipe } from '../../docs/recipes.js';
import { synthesize } from './synth.js';

const ARN = 'arn:aws:secretsmanager:us-east-1:000000000000:secret:api-key-AbCdEf';
const inFolder = (code) =>
  code.replace(/entry: '(.*)'/, (_, entry) => `entry: ${JSON.stringify(join(FOLDER, entry))}`);

test('the stages of the recipe differ as its app says, and share no queue', async () => {
  const outdir = JSON.stringify(join(FOLDER, 'stages.out'));
  const { app } = await recipe('app.ts', (code) =>
    inFolder(code).replace('const app = new App()', `export const app = new App({ outdir: ${outdir} })`),
  );
  const [dev, prod] = ['usage-dev', 'usage-prod'].map((id) => synthesize(app.node.findChild(id)));
  const summaryOf = ({ all, functionOf }) => ({
    ignored: functionOf('usage').Environment.Variables.IGNORED_CUSTOMER,
    executors: all('Lambda::Function').filter(({ Description }) => / sum$/.test(Description)).length,
    hasAlarms: all('CloudWatch::Alarm').length > 0,
    bucket: all('S3::Bucket')[0].DeletionPolicy,
  });
  expect(summaryOf(dev)).toEqual({ ignored: '', executors: 1, hasAlarms: false, bucket: 'Delete' });
  expect(summaryOf(prod)).toEqual({ ignored: 'smoke-test', executors: 4, hasAlarms: true, bucket: 'Retain' });
  const names = [dev, prod].flatMap(({ all }) =>
    all('SQS::Queue').flatMap(({ QueueName }) => QueueName ?? []),
  );
  expect(names.length).toBeGreaterThan(0);
  expect(new Set(names).size).toBe(names.length);
});

test("only the recipe's bolt may read its secret", async () => {
  const head = `
    import { App, Stack } from 'aws-cdk-lib';
    import { Queue } from 'aws-cdk-lib/aws-sqs';
    import { Topology } from 'stormless/cdk';
    export const stack = new Stack(new App({ outdir: ${JSON.stringify(join(FOLDER, 'secret.out'))} }), 'Test');
    const usage = Queue.fromQueueArn(stack, 'Usage', 'arn:aws:sqs:us-east-1:000000000000:usage');
    const secretArn = '${ARN}';
  `;
  const { stack } = await recipe('In app.ts', (code) => head + inFolder(code));
  const { functionOf, grantsOf } = synthesize(stack);
  const mayRead = (id) => grantsOf(functionOf(id).Role).includes(`secretsmanager:GetSecretValue ${ARN}`);
  expect(['usage', 'report'].filter(mayRead)).toEqual(['report']);
});
