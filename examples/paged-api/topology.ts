// Mirrors a help desk's tickets into a table. Every five minutes, the spout pages through what has changed.
import { resource, Spout, TopologyBuilder, TopologyError } from 'stormless';
import type {
  Config,
  KeyValueState,
  OutputFieldsDeclarer,
  SpoutOutputCollector,
  TopologyContext,
} from 'stormless';
import { DynamoDBBolt } from 'stormless/connectors';

type Ticket = { id: string; revision: number; status: string; subject: string };
/** `GET <api.url>?after=<cursor>` answers with the next changes, and the cursor that follows them. */
type Page = { tickets: Ticket[]; cursor: string };

class ChangedTickets extends Spout<Ticket> {
  url!: URL;
  context!: TopologyContext;
  collector!: SpoutOutputCollector<Ticket>;
  state!: KeyValueState<'cursor', string>;

  declareOutputFields(declarer: OutputFieldsDeclarer<Ticket>): void {
    declarer.declare(['id', 'revision', 'status', 'subject']);
  }

  open(conf: Config, context: TopologyContext, collector: SpoutOutputCollector<Ticket>): void {
    if (typeof conf['api.url'] !== 'string') throw new TopologyError('Set the config key "api.url".');
    this.url = new URL(conf['api.url']);
    this.context = context;
    this.collector = collector;
  }

  initState(state: KeyValueState<'cursor', string>): void {
    this.state = state;
  }

  // An empty page emits nothing, which ends the run. After an error, the same page is asked for again.
  async nextTuple(): Promise<void> {
    this.url.searchParams.set('after', this.state.get('cursor', ''));
    const response = await fetch(this.url, { signal: this.context.signal });
    if (!response.ok) throw new Error(`The ticket API answered ${response.status}.`);
    const { tickets, cursor } = (await response.json()) as Page;
    for (const ticket of tickets) this.collector.emit(ticket, `${ticket.id}@${ticket.revision}`);
    // The cursor is committed only once the tickets before it are settled, so a crash skips none.
    if (tickets.length > 0) this.state.put('cursor', cursor);
  }
}

const builder = new TopologyBuilder();
const changes = builder.setSpout('changes', ChangedTickets).schedule('rate(5 minutes)');
builder
  .setBolt(
    'mirror',
    () => new DynamoDBBolt<Ticket>({ table: resource('tickets'), key: 'id', version: 'revision' }),
  )
  .shuffleGrouping(changes);
export default builder.createTopology();
