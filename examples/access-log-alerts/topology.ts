// Reads Apache or nginx access logs as they reach S3, and queues one alert for each path and minute with
// five server errors. Logs arrive late and in any order, so each minute's count stays open for a day.
import { BasicBolt, PermanentError, resource, TopologyBuilder } from 'stormless';
import type { BasicOutputCollector, KeyValueState, OutputFieldsDeclarer, Tuple } from 'stormless';
import { S3Spout, SqsBolt } from 'stormless/connectors';

type Line = { line: string };
type ServerError = { path: string; minute: Date };
type Alert = ServerError & { errors: number };

const ERRORS_PER_ALERT = 5;
const DAY_SECS = 86_400;
/** 192.0.2.7 - - [01/Jan/2030:10:15:32 +0100] "GET /cart?id=7 HTTP/1.1" 502 157 */
const ENTRY = /^[^[]+\[(\d+\/\w+\/\d+):(\d\d:\d\d):\d\d ([+-]\d{4})\] "((?:[^"\\]|\\.)*)" (\d{3}) /;

class FindErrors extends BasicBolt<Line, ServerError> {
  declareOutputFields(declarer: OutputFieldsDeclarer<ServerError>): void {
    declarer.declare(['path', 'minute']);
  }

  execute(input: Tuple<Line>, collector: BasicOutputCollector<ServerError>): void {
    const line = input.get('line');
    if (line.trim() === '') return;
    const [, day = '', time, zone, request = '', status] = ENTRY.exec(line) ?? [];
    const minute = new Date(`${day.replaceAll('/', ' ')} ${time} ${zone}`);
    if (Number.isNaN(minute.getTime())) throw new PermanentError('The line is not in Common Log Format.');
    if (Number(status) >= 500) collector.emit({ path: request.split(/[ ?]/)[1] ?? '-', minute });
  }
}

class DetectBursts extends BasicBolt<ServerError, Alert> {
  counts!: KeyValueState<ServerError, number>;

  initState(state: KeyValueState<ServerError, number>): void {
    this.counts = state;
  }

  declareOutputFields(declarer: OutputFieldsDeclarer<Alert>): void {
    declarer.declare(['path', 'minute', 'errors']);
  }

  execute({ record }: Tuple<ServerError>, collector: BasicOutputCollector<Alert>): void {
    const errors = this.counts.get(record, 0) + 1;
    this.counts.put(record, errors, { ttlSecs: DAY_SECS });
    if (errors === ERRORS_PER_ALERT) collector.emit({ ...record, errors });
  }
}

const builder = new TopologyBuilder();
const lines = builder.setSpout('lines', () => new S3Spout({ bucket: resource('logs'), prefix: 'access/' }));
const errors = builder.setBolt('errors', FindErrors, 2).shuffleGrouping(lines);
const bursts = builder.setBolt('bursts', DetectBursts, 2).fieldsGrouping(errors, ['path']).exactlyOnce();
builder
  .setBolt('notify', () => new SqsBolt<Alert>({ queue: resource('alerts'), groupId: 'path' }))
  .shuffleGrouping(bursts);
export default builder.createTopology();
