// npm run test:templates [EXAMPLE...]: the examples' templates against cdk-nag's AwsSolutions pack and cfn-lint.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { Topology } from '../../../infra/cdk/index.js';
import { pythonTool, ROOT, run, Tally } from '../script-tools.js';
import { acknowledgeNotificationsHandler, resourcesFor } from './resources.js';

const CFN_LINT_VERSION = '1.64.0';
const CONF = { input: 's3://uploads/input/*.txt' };
/** The CDK writes a DependsOn even where a reference already implies it. */
const REDUNDANT_DEPENDS_ON = 'W3005';

const folder = mkdtempSync(join(tmpdir(), 'stormless-templates-'));
const cfnLint = join(await pythonTool('cfn-lint', CFN_LINT_VERSION), 'cfn-lint');
const entryOf = (example) => join(ROOT, 'examples', example, 'topology.ts');
const all = readdirSync(join(ROOT, 'examples')).filter((name) => existsSync(entryOf(name)));
const examples = process.argv.length > 2 ? process.argv.slice(2) : all;
const templates = new Map();

function nagFindings(app) {
  const { violations } = new AwsSolutionsChecks(app).validateScope(app);
  return violations.map(
    ({ ruleName, violatingResources }) => `${ruleName} ${violatingResources[0]?.constructPath}`,
  );
}

async function synthesize(example) {
  const entry = entryOf(example);
  const app = new App({ outdir: join(folder, example) });
  const stack = new Stack(app, 'Example');
  const { plan } = await loadTopology(entry, CONF);
  new Topology(stack, 'Topology', {
    entry,
    conf: CONF,
    resources: resourcesFor(stack, plan),
    dashboard: true,
  });
  acknowledgeNotificationsHandler(stack);
  const { directory } = app.synth();
  const files = readdirSync(directory).filter((file) => file.endsWith('template.json'));
  templates.set(
    example,
    files.map((file) => join(directory, file)),
  );
  return app;
}

/** One run for all, because it is slow to start. */
async function lint(files) {
  const options = [
    '--format',
    'json',
    '--non-zero-exit-code',
    'none',
    '--ignore-checks',
    REDUNDANT_DEPENDS_ON,
  ];
  return JSON.parse(await run(cfnLint, [...options, '--template', ...files], { cwd: folder }));
}

const tally = new Tally();
for (const example of examples)
  await tally.check(`${example}: cdk-nag`, async () =>
    assert.deepEqual(nagFindings(await synthesize(example)), []),
  );

const broken = join(folder, 'broken.json');
const queue = { Type: 'AWS::SQS::Queue', Properties: { VisibilityTimeout: -1 } };
writeFileSync(broken, JSON.stringify({ Resources: { Queue: queue } }));
const findings = await lint([broken, ...[...templates.values()].flat()]);
const findingsIn = (files) => [
  ...new Set(
    findings
      .filter(({ Filename }) => files.some((file) => file.endsWith(Filename)))
      .map(({ Rule, Message }) => `${Rule.Id} ${Message}`),
  ),
];
for (const [example, files] of templates)
  await tally.check(`${example}: cfn-lint`, () => assert.deepEqual(findingsIn(files), []));
await tally.check('cfn-lint faults a broken template', () => assert.notDeepEqual(findingsIn([broken]), []));

rmSync(folder, { recursive: true, force: true });
tally.finish();
