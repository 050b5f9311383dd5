/** Spouts and bolts that run a scenario's scripts through the public API, and keep a journal. */
import { BasicBolt, FailedError, Fields, isTick, RichBolt, Spout } from 'stormless';
import type {
  BasicOutputCollector,
  Config,
  OutputCollector,
  OutputFieldsDeclarer,
  SpoutOutputCollector,
  TopologyContext,
  Tuple,
} from 'stormless';
import type { Event } from './answer.js';
import type { BoltSpec, Call, Component, Emit, SpoutSpec, Step } from './scenario.js';

/** One component of one run. It outlives instances, as a source's position would. */
export class Script<Spec extends Component> {
  readonly #stepsTaken = new Map<number, number>();

  constructor(
    readonly spec: Spec,
    readonly events: Event[],
  ) {}

  /** Counts a task's emits or inputs, from 1. */
  next(context: TopologyContext): number {
    const count = (this.#stepsTaken.get(context.getThisTaskId()) ?? 0) + 1;
    this.#stepsTaken.set(context.getThisTaskId(), count);
    return count;
  }

  declare(declarer: OutputFieldsDeclarer): void {
    for (const { id, direct = false, fields } of this.spec.streams ?? []) {
      declarer.declareStream(id as string, direct, fields);
    }
  }

  record(context: TopologyContext, type: string, details: Partial<Event> = {}): void {
    this.events.push({
      type,
      component: context.getThisComponentId(),
      task: context.getThisTaskId(),
      ...details,
    });
  }

  start(context: TopologyContext): void {
    this.record(context, 'started');
    for (const call of this.spec.askContext ?? []) this.answer(context, context, call);
  }

  answer(context: TopologyContext, subject: object, call: Call): void {
    const [name, ...args] = call;
    const method = Reflect.get(subject, name).bind(subject);
    try {
      const answer = method(...args);
      this.record(context, 'answer', { call, answer: answer instanceof Fields ? answer.toList() : answer });
    } catch {
      this.record(context, 'answer', { call, answer: 'throws' });
    }
  }

  /** `rest` is what follows the stream id in this kind of collector's `emit`. */
  emit(context: TopologyContext, collector: object, step: Emit, values: unknown[], rest: unknown[]): void {
    const { stream = 'default', to, id } = step;
    const target = to ? [context.getComponentTasks(to[0])[to[1]]] : [];
    const method = Reflect.get(collector, to ? 'emitDirect' : 'emit');
    try {
      const tasks = [...method.call(collector, ...target, stream, ...rest)];
      this.record(context, 'emitted', { stream, values, id, tasks });
    } catch (error) {
      this.record(context, 'threw', { op: 'emit', values, message: String(error) });
    }
  }
}

export class SpoutWithoutFail extends Spout {
  protected context!: TopologyContext;
  #collector!: SpoutOutputCollector;

  constructor(readonly script: Script<SpoutSpec>) {
    super();
  }

  declareOutputFields(declarer: OutputFieldsDeclarer) {
    this.script.declare(declarer);
  }

  open(_conf: Config, context: TopologyContext, collector: SpoutOutputCollector) {
    this.context = context;
    this.#collector = collector;
    this.script.start(context);
  }

  nextTuple() {
    const { script: steps, perCall = 1 } = this.script.spec;
    for (let emits = 0; emits < perCall; emits++) {
      const step = steps[this.script.next(this.context) - 1];
      if (step) this.script.emit(this.context, this.#collector, step, step.values!, [step.values, step.id]);
    }
  }

  ack(id: string) {
    this.script.record(this.context, 'acked', { id });
  }
}

export class ScriptedSpout extends SpoutWithoutFail {
  fail(id: string, reason: string) {
    this.script.record(this.context, 'failed', { id, message: reason });
  }
}

/** Runs a bolt's steps on each input. */
class BoltSteps {
  readonly #held: Tuple[] = [];

  constructor(
    readonly script: Script<BoltSpec>,
    readonly context: TopologyContext,
  ) {
    script.start(context);
  }

  async execute(input: Tuple, collector: OutputCollector | BasicOutputCollector): Promise<void> {
    const { script, context } = this;
    const tick = isTick(input);
    const count = tick ? 0 : script.next(context);
    script.record(context, tick ? 'tick' : 'received', {
      source: input.getSourceComponent(),
      sourceTask: input.getSourceTask(),
      stream: input.getSourceStreamId(),
      fields: input.getFields().toList(),
      values: input.getValues(),
    });
    const first = input.getValue(0);
    for (const step of (tick ? script.spec.onTick : script.spec.script) ?? []) {
      const { when = first, nth = count } = step;
      if (when !== first || step.unless === first || nth !== count) continue;
      if (step.op === 'sleep') await context.sleep(step.ms!);
      else this.#run(step, input, collector as OutputCollector);
    }
  }

  #run(step: Step, input: Tuple, collector: OutputCollector): unknown {
    switch (step.op) {
      case 'emit':
        return this.#emit(step, input, collector);
      case 'ack':
      case 'fail':
      case 'resetTimeout':
        return collector[step.op](input);
      case 'reportError':
        return collector.reportError(new Error('scripted'));
      case 'hold':
        return this.#held.push(input);
      case 'ackHeld':
        return this.#held.splice(0).forEach((tuple) => collector.ack(tuple));
      case 'mark':
        return this.script.record(this.context, 'mark', { values: input.getValues() });
      case 'ask':
        return step.calls!.forEach((call) => this.script.answer(this.context, input, call));
      case 'throwFailed':
        throw new FailedError('scripted');
      // Any other error fails the tuple and is reported, which is what ReportedFailedException does.
      case 'throwReported':
      case 'throw':
        throw new Error('scripted');
    }
  }

  #emit(step: Step, input: Tuple, collector: object): void {
    const values = step.countDown ? [input.getLong(0) - 1] : (step.values ?? input.getValues());
    const anchors = { input, none: [], held: [...this.#held], twice: [input, input] }[step.anchor ?? 'input'];
    const rest = this.script.spec.kind === 'basic' ? [values] : [anchors, values];
    this.script.emit(this.context, collector, step, values, rest);
  }
}

export class ScriptedRichBolt extends RichBolt {
  #steps!: BoltSteps;
  #collector!: OutputCollector;

  constructor(readonly script: Script<BoltSpec>) {
    super();
  }

  declareOutputFields(declarer: OutputFieldsDeclarer) {
    this.script.declare(declarer);
  }

  prepare(_conf: Config, context: TopologyContext, collector: OutputCollector) {
    this.#steps = new BoltSteps(this.script, context);
    this.#collector = collector;
  }

  execute(input: Tuple) {
    return this.#steps.execute(input, this.#collector);
  }
}

/** Keeps nothing: the scenarios are about what being stateful does to acks. */
export class ScriptedStatefulBolt extends ScriptedRichBolt {
  initState() {}
}

export class ScriptedBasicBolt extends BasicBolt {
  #steps!: BoltSteps;

  constructor(readonly script: Script<BoltSpec>) {
    super();
  }

  declareOutputFields(declarer: OutputFieldsDeclarer) {
    this.script.declare(declarer);
  }

  prepare(_conf: Config, context: TopologyContext) {
    this.#steps = new BoltSteps(this.script, context);
  }

  execute(input: Tuple, collector: BasicOutputCollector) {
    return this.#steps.execute(input, collector);
  }
}
