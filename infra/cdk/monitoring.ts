import { Duration } from 'aws-cdk-lib';
import {
  Alarm,
  ComparisonOperator,
  Dashboard,
  GraphWidget,
  MathExpression,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { IMetric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { Construct } from 'constructs';
import { ENGINE_NAMESPACE, STATE_FULL_METRIC } from '../../functions/aws/metrics.js';
import { controlQueue } from '../../shared/plan/names.js';
import { hasBacklogAlarm, hasStateFullAlarm } from '../common/plan-queries.js';
import type { Component } from './component.js';
import type { Foundation } from './foundation.js';

const MINUTE = Duration.minutes(1);
const BACKLOG_MINUTES = 5;
const STATE_FULL_MINUTES = 5;
const ABOVE_THRESHOLD = {
  comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
  treatMissingData: TreatMissingData.NOT_BREACHING,
};

export function deadLetterMetric({ queues }: Foundation, options?: MetricOptions): Metric {
  return queues.deadLetters.metricApproximateNumberOfMessagesVisible({ period: MINUTE, ...options });
}

function deadLetterAlarm(scope: Construct, foundation: Foundation): Alarm {
  const timers = foundation.queues.deadTimers.metricApproximateNumberOfMessagesVisible();
  return new Alarm(scope, 'DeadLetterAlarm', {
    ...ABOVE_THRESHOLD,
    alarmDescription: `${foundation.naming.topology} has dead letters.`,
    metric: new MathExpression({
      expression: 'FILL(tuples, 0) + FILL(timers, 0)',
      usingMetrics: { tuples: deadLetterMetric(foundation), timers },
      period: MINUTE,
    }),
    threshold: 0,
    evaluationPeriods: 1,
  });
}

function backlogAlarm({ naming, plan }: Foundation, bolt: Component): Alarm {
  // A bolt that cannot start reports nothing, but then its first queue ages as all the others do.
  const firstQueueSecs = new Metric({
    namespace: 'AWS/SQS',
    metricName: 'ApproximateAgeOfOldestMessage',
    dimensionsMap: { QueueName: naming.prefix + controlQueue(bolt.plan, 0) },
    statistic: 'Maximum',
  });
  return new Alarm(bolt, 'BacklogAlarm', {
    ...ABOVE_THRESHOLD,
    alarmDescription: `Tuples wait for "${bolt.plan.id}" of ${naming.topology} for over half the message timeout.`,
    metric: new MathExpression({
      expression: 'MAX([FILL(reported, 0), 1000 * FILL(queued, 0)])',
      usingMetrics: { reported: bolt.metricBacklog(), queued: firstQueueSecs },
      period: MINUTE,
    }),
    threshold: plan.settings.messageTimeoutMs / 2,
    evaluationPeriods: BACKLOG_MINUTES,
  });
}

function stateFullAlarm(scope: Construct, { naming }: Foundation): Alarm {
  return new Alarm(scope, 'StateFullAlarm', {
    ...ABOVE_THRESHOLD,
    alarmDescription: `Input of ${naming.topology} waits for room in a bolt's state. The bolt's log says what to do.`,
    metric: new Metric({
      namespace: ENGINE_NAMESPACE,
      metricName: STATE_FULL_METRIC,
      dimensionsMap: { Topology: naming.topology },
      statistic: 'Maximum',
      period: MINUTE,
    }),
    threshold: 0,
    // A waiting tuple is not tried in every minute.
    evaluationPeriods: STATE_FULL_MINUTES,
    datapointsToAlarm: 1,
  });
}

export function addAlarms(
  scope: Construct,
  foundation: Foundation,
  components: readonly Component[],
): Alarm[] {
  const bolts = components.filter(({ plan }) => hasBacklogAlarm(plan));
  return [
    deadLetterAlarm(scope, foundation),
    ...bolts.map((bolt) => backlogAlarm(foundation, bolt)),
    ...(hasStateFullAlarm(foundation.plan) ? [stateFullAlarm(scope, foundation)] : []),
  ];
}

export function addDashboard(
  scope: Construct,
  foundation: Foundation,
  components: readonly Component[],
): Dashboard {
  const graph = (title: string, left: IMetric[]): GraphWidget => new GraphWidget({ title, left, width: 8 });
  const each = (metric: `metric${'Emitted' | 'Acked' | 'Failed' | 'Latency' | 'Backlog'}`): IMetric[] =>
    components.map((component) => component[metric]({ label: component.plan.id }));
  return new Dashboard(scope, 'Dashboard', {
    widgets: [
      [
        graph('Emitted', each('metricEmitted')),
        graph('Acked', each('metricAcked')),
        graph('Failed', each('metricFailed')),
      ],
      [
        graph('Latency', each('metricLatency')),
        graph('Backlog', each('metricBacklog')),
        graph('Dead letters', [deadLetterMetric(foundation)]),
      ],
    ],
  });
}
