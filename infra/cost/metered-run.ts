import type { Config } from '../../shared/model/context.js';
import type { StormTopology } from '../../shared/model/topology.js';
import { planTopology } from '../../shared/plan/plan-topology.js';
import { alarmsOf, topologyAlarmsOf } from '../common/alarms.js';
import { RELAY_ID } from '../common/plan-queries.js';
import { startLocalRun, type LocalRun } from '../local/local-run.js';
import { PRICES, type Prices } from '../local/prices.js';
import { INVOCATION_LOG_BYTES, logDollars, Telemetry } from './cloudwatch.js';
import { MONTH_MS } from './month.js';
import { CAUTIOUS } from '../local/assumptions.js';
import type { LocalRunOptions } from '../local/local-run-options.js';
import { laterChargesOf, sharedLaterCharges, type LaterCharges } from './later-charges.js';

export const SERVICES = [
  'lambda',
  'sqs',
  'dynamodb',
  's3',
  'scheduler',
  'storage',
  'logs',
  'metrics',
  'alarms',
] as const;
/** Pays for the timer queue, its relay and the dead-letter alarm. */
export const SHARED = RELAY_ID;

/** Dollars by service. */
export type Charges = Readonly<Record<(typeof SERVICES)[number], number>>;

export function chargesOf(dollars: (service: keyof Charges) => number): Charges {
  return Object.fromEntries(SERVICES.map((service) => [service, dollars(service)])) as Charges;
}

export function sumOf(all: Iterable<Charges>): Charges {
  const list = [...all];
  return chargesOf((service) => list.reduce((sum, each) => sum + each[service], 0));
}

export function totalOf(charges: Charges): number {
  return SERVICES.reduce((sum, service) => sum + charges[service], 0);
}

/** A run on the virtual clock that is billed for everything: requests, waiting, computing, storage and CloudWatch. */
export class MeteredRun {
  readonly run: LocalRun;
  readonly startMs: number;
  readonly #telemetry: Telemetry;

  constructor(
    topology: StormTopology,
    conf: Config = {},
    { tap, assumptions = CAUTIOUS }: Pick<LocalRunOptions, 'tap' | 'assumptions'> = {},
  ) {
    this.#telemetry = new Telemetry(planTopology(topology, conf), () => this.run.now());
    const monitor = this.#telemetry.hooks;
    this.run = startLocalRun(topology, {
      conf,
      monitor,
      tap,
      assumptions,
      chargeCompute: true,
      write: () => {},
    });
    this.startMs = this.run.now();
  }

  /** By component. What AWS prices by the month is charged for `spanMs`. */
  charges(prices: Prices = PRICES, spanMs = this.run.now() - this.startMs): Map<string, Charges> {
    const { plan, cloud } = this.run;
    const bills = new Map(Object.entries(cloud.meter.usage(prices).components));
    const months = spanMs / MONTH_MS;
    const chargesFor = (id: string, alarmCount: number, later: LaterCharges): [string, Charges] => {
      const bill = bills.get(id);
      const written = this.#telemetry.written.get(id);
      const logBytes = (written?.logBytes ?? 0) + (bill?.lambda.requests ?? 0) * INVOCATION_LOG_BYTES;
      const charges = {
        lambda: bill?.lambda.dollars ?? 0,
        sqs: bill?.sqs.dollars ?? 0,
        dynamodb: (bill?.dynamodb.dollars ?? 0) + later.dynamodb,
        s3: bill?.s3.dollars ?? 0,
        scheduler: bill?.scheduler.dollars ?? 0,
        storage: later.storage,
        logs: logDollars(logBytes, prices),
        metrics: (written?.metrics.size ?? 0) * prices.metricMonth * months,
        alarms: alarmCount * prices.alarmMonth * months,
      };
      return [id, charges];
    };
    return new Map([
      ...plan.components.map((each) =>
        chargesFor(each.id, alarmsOf(each).length, laterChargesOf(cloud, each.id, prices)),
      ),
      chargesFor(SHARED, topologyAlarmsOf(plan).length, sharedLaterCharges(cloud, prices)),
    ]);
  }
}
