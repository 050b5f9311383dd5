// What a bundle's first module calls. It passes in the one kind of handler that it needs.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { StormTopology } from '../../shared/model/topology.js';
import { componentOf, isDebugged } from '../../shared/plan/lookup.js';
import { componentKey, TIMER_QUEUE } from '../../shared/plan/names.js';
import type { Plan } from '../../shared/plan/plan.js';
import { RELAY_TIMEOUT_MS, RELAY_VISIBILITY_MS } from '../../shared/plan/relay.js';
import { visibilityMsOf } from '../../shared/plan/visibility.js';
import type { Environment, Handler } from '../runtime/handler.js';
import type { Ports, Resources } from '../runtime/ports.js';
import { CloudWatchMonitor } from './cloudwatch-monitor.js';
import {
  type Deployment,
  DEPLOYMENT_FILE,
  DEPLOYMENT_VERSION,
  locationsFor,
  variable,
  VARIABLES,
} from './deployment.js';
import { lambdaHandler, type LambdaHandler } from './lambda-handler.js';
import { parseFilled } from './placeholders.js';
import { awsBlobs, awsQueues, awsTable } from './services.js';
import { cryptoRandom, systemClock } from './system.js';

function setting(name: keyof typeof VARIABLES): string {
  return variable(process.env, VARIABLES[name]);
}

function readDeployment(folder: string): Deployment {
  const deployment = parseFilled(
    readFileSync(join(folder, DEPLOYMENT_FILE), 'utf8'),
    process.env,
  ) as Deployment;
  if (deployment.version === DEPLOYMENT_VERSION) return deployment;
  throw new Error(
    `${DEPLOYMENT_FILE} has version ${deployment.version}, which this code cannot read. Deploy again.`,
  );
}

function boundResources(folder: string, deployment: Deployment): Resources {
  const locations = locationsFor(deployment, process.env);
  for (const [path, shipped] of Object.entries(deployment.files)) locations.set(path, join(folder, shipped));
  return { locate: (name) => locations.get(name), mock: () => undefined };
}

interface AwsPorts extends Ports {
  readonly queues: ReturnType<typeof awsQueues>;
  readonly monitor: CloudWatchMonitor;
}

function awsPorts(resources: Resources, plan: Plan): AwsPorts {
  // Not through `console`, whose prefix would hide the JSON from CloudWatch.
  const write = (line: string): void => void process.stdout.write(`${line}\n`);
  return {
    queues: awsQueues(setting('queueUrlPrefix')),
    acker: awsTable(setting('ackerTable')),
    state: awsTable(setting('stateTable')),
    blobs: awsBlobs(setting('bucket')),
    clock: systemClock,
    random: cryptoRandom(),
    monitor: new CloudWatchMonitor({
      topology: setting('topology'),
      isDebugged: (id) => isDebugged(plan, id),
      now: Date.now,
      write,
    }),
    resources,
  };
}

export function startComponent(
  bundleUrl: string,
  topology: StormTopology,
  createHandler: (environment: Environment) => Handler,
): LambdaHandler {
  const folder = dirname(fileURLToPath(bundleUrl));
  const deployment = readDeployment(folder);
  const { plan, component: id = '' } = deployment;
  const component = componentOf(plan, id);
  const ports = awsPorts(boundResources(folder, deployment), plan);
  const stem = `${componentKey(component.id)}-`;
  return lambdaHandler({
    handler: createHandler({ topology, plan, component, ports }),
    queueArnPrefix: setting('queueArnPrefix'),
    ownsQueue: (queue) => queue.startsWith(stem) && queue.endsWith('.fifo'),
    timeoutMs: component.settings.timeoutMs,
    visibilityMs: visibilityMsOf(component),
    release: ports.queues.release,
    afterInvocation: () => ports.monitor.flush(),
  });
}

export function startRelay(
  bundleUrl: string,
  createHandler: (plan: Plan, ports: Ports) => Handler,
): LambdaHandler {
  const folder = dirname(fileURLToPath(bundleUrl));
  const deployment = readDeployment(folder);
  const ports = awsPorts(boundResources(folder, deployment), deployment.plan);
  return lambdaHandler({
    handler: createHandler(deployment.plan, ports),
    queueArnPrefix: setting('queueArnPrefix'),
    ownsQueue: (queue) => queue === TIMER_QUEUE,
    timeoutMs: RELAY_TIMEOUT_MS,
    visibilityMs: RELAY_VISIBILITY_MS,
    release: ports.queues.release,
    afterInvocation: () => ports.monitor.flush(),
  });
}
