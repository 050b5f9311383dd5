// A model of the few calls that the commands make to CloudFormation, Lambda, Logs and CloudWatch.
// Every list comes one item to a page, and every change takes one more look to finish.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { vi } from 'vitest';

const SERVICES = ['CLOUDFORMATION', 'LAMBDA', 'CLOUDWATCH_LOGS', 'CLOUDWATCH'];
const SETTLES_TO = { Enabling: 'Enabled', Disabling: 'Disabled' };
const STATISTICS = {
  Sum: (values) => values.reduce((a, b) => a + b),
  Average: (values) => STATISTICS.Sum(values) / values.length,
  Maximum: (values) => Math.max(...values),
};

function xml(value) {
  if (Array.isArray(value)) return value.map((member) => xml({ member })).join('');
  if (typeof value !== 'object') return String(value).replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return members.map(([name, member]) => `<${name}>${xml(member)}</${name}>`).join('');
}

function paged(items, token, itemsName, tokenName) {
  const at = Number(token ?? 0);
  return {
    [itemsName]: items.slice(at, at + 1),
    [tokenName]: at + 1 < items.length ? String(at + 1) : undefined,
  };
}

function refuse(code, message) {
  throw Object.assign(new Error(message), { code });
}

function actionsOf(plane) {
  const stackNamed = (name) =>
    plane.stacks.find(({ StackName }) => StackName === name) ??
    refuse('ValidationError', `Stack with id ${name} does not exist`);
  return {
    DescribeStacks({ StackName, NextToken }) {
      const stacks = StackName ? [stackNamed(StackName)] : plane.stacks;
      const described = stacks.map((stack) => ({ ...stack, template: undefined, afterDelete: undefined }));
      for (const stack of stacks.filter(({ StackStatus }) => StackStatus === 'DELETE_IN_PROGRESS')) {
        if (stack.afterDelete) Object.assign(stack, stack.afterDelete);
        else plane.stacks = plane.stacks.filter((each) => each !== stack);
      }
      return paged(described, NextToken, 'Stacks', 'NextToken');
    },
    GetTemplate: ({ StackName }) => ({ TemplateBody: JSON.stringify(stackNamed(StackName).template) }),
    DeleteStack: ({ StackName }) => void (stackNamed(StackName).StackStatus = 'DELETE_IN_PROGRESS'),
    'GET event-source-mappings'({ FunctionName, Marker }) {
      const mappings = plane.mappings.filter((mapping) =>
        [undefined, mapping.FunctionName].includes(FunctionName),
      );
      const page = paged(mappings, Marker, 'EventSourceMappings', 'NextMarker');
      const answer = structuredClone(page);
      for (const mapping of page.EventSourceMappings)
        mapping.State = SETTLES_TO[mapping.State] ?? mapping.State;
      return answer;
    },
    'PUT event-source-mappings'({ name, Enabled }) {
      const mapping = plane.mappings.find(({ UUID }) => UUID === name);
      if (mapping.State in SETTLES_TO) refuse('ResourceInUseException', 'The mapping is in use.');
      mapping.State = Enabled ? 'Enabling' : 'Disabling';
    },
    'GET account-settings': () => ({ AccountLimit: plane.limits }),
    'GET functions': ({ name }) => ({ ReservedConcurrentExecutions: plane.reserved.get(name) }),
    'PUT functions': ({ name, ...body }) => void plane.reserved.set(name, body.ReservedConcurrentExecutions),
    'DELETE functions': ({ name }) => void plane.reserved.delete(name),
    FilterLogEvents({ logGroupName, startTime, endTime, filterPattern, nextToken }) {
      const terms = filterPattern?.match(/(?<=\?")[^"]+|(?<=\?)\w+/g) ?? [''];
      const events = plane.logEvents
        .map((event, eventId) => ({ ...event, eventId: String(eventId) }))
        .filter(
          ({ group, timestamp }) => group === logGroupName && timestamp >= startTime && timestamp <= endTime,
        )
        .filter(({ message }) => terms.some((term) => message.includes(term)))
        .sort((a, b) => a.timestamp - b.timestamp);
      return paged(events, nextToken, 'events', 'nextToken');
    },
    /** Reads the metrics out of the log events, as CloudWatch does. */
    GetMetricData({ MetricDataQueries, StartTime, EndTime, NextToken }) {
      const records = plane.logEvents
        .filter(
          ({ message, timestamp }) =>
            message.includes('"_aws"') && timestamp >= StartTime * 1000 && timestamp <= EndTime * 1000,
        )
        .map(({ message, timestamp }) => ({ ...JSON.parse(message), atSecs: timestamp / 1000 }));
      const results = MetricDataQueries.map(({ Id, MetricStat: { Metric, Stat, Period } }) => {
        const fromSecs = StartTime - (StartTime % 60);
        const periodOf = ({ atSecs }) => atSecs - ((atSecs - fromSecs) % Period);
        const own = records
          .filter(({ _aws }) => _aws.CloudWatchMetrics[0].Namespace === Metric.Namespace)
          .filter((record) => Metric.Dimensions.every(({ Name, Value }) => record[Name] === Value))
          .filter((record) => Metric.MetricName in record);
        const Timestamps = [...new Set(own.map((record) => Math.round(periodOf(record))))].sort(
          (a, b) => b - a,
        );
        const valuesAt = (atSecs) =>
          own.flatMap((record) => (Math.round(periodOf(record)) === atSecs ? record[Metric.MetricName] : []));
        return {
          Id,
          StatusCode: 'Complete',
          Timestamps,
          Values: Timestamps.map((atSecs) => STATISTICS[Stat](valuesAt(atSecs))),
        };
      });
      return paged(results, NextToken, 'MetricDataResults', 'NextToken');
    },
  };
}

function parse({ headers, method, url }, body) {
  if (body.includes('Action=')) {
    const input = Object.fromEntries(new URLSearchParams(body));
    return { action: input.Action, input, inXml: true };
  }
  const input = JSON.parse(body || '{}');
  if (headers['x-amz-target']) return { action: headers['x-amz-target'].split('.')[1], input };
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
  const [, , kind, name] = pathname.split('/');
  return { action: `${method} ${kind}`, input: { ...input, ...Object.fromEntries(searchParams), name } };
}

/** Also points the four services' clients at it. `refusals` holds an error code for an action. */
export async function startControlPlane() {
  const plane = {
    stacks: [],
    mappings: [],
    logEvents: [],
    reserved: new Map(),
    limits: { ConcurrentExecutions: 1000, UnreservedConcurrentExecutions: 1000 },
    refusals: {},
    signatures: [],
  };
  const actions = actionsOf(plane);
  const server = createServer(async (request, response) => {
    const { action, input, inXml } = parse(request, await text(request));
    plane.signatures.push(request.headers.authorization);
    try {
      if (plane.refusals[action]) refuse(plane.refusals[action], 'No.');
      const answer = actions[action](input) ?? {};
      response.end(
        inXml ? xml({ [`${action}Response`]: { [`${action}Result`]: answer } }) : JSON.stringify(answer),
      );
    } catch ({ code, message }) {
      response.writeHead(400, { 'x-amzn-errortype': String(code) });
      const fault = { ErrorResponse: { Error: { Code: code, Message: message } } };
      response.end(inXml ? xml(fault) : JSON.stringify({ __type: code, message }));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  for (const service of SERVICES)
    vi.stubEnv(`AWS_ENDPOINT_URL_${service}`, `http://127.0.0.1:${server.address().port}`);
  return Object.assign(plane, { stop: () => server.close().closeAllConnections() });
}
